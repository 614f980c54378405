"""The one place where users' input is checked. Everything past it may trust what it gets."""
