"""The demo, the poster's figures and the coverage study. docs/experiments.md describes them."""
