"""The bounds. docs/theory.md proves each formula.

Each names, as `NEEDS`, the kind of metric that it can take.
"""
