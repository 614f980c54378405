"""A plain `Table` in; text, HTML, frames, JSON and plots out. Nothing here knows a result class."""
