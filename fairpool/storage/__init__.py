"""Results and models in files: plain values as JSON, and writes that never leave half a file."""
