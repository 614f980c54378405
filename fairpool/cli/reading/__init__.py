"""From a file as people save it to columns for the library. Every command reads through here."""

from ..._runtime import import_extra

for _module in ("duckdb", "pyarrow"):
    import_extra(_module, "cli")
