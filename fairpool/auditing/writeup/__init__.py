"""An audit in words, charts and tables, for a reader who does not write Python."""
