"""The compiled core. docs/contributing.md maps its modules."""
