"""The certificates: one module a method. docs/theory.md proves each formula."""
