"""From a file as people save it to columns for the library. Every command reads through here."""

from ..._runtime import import_extra

import_extra("duckdb", "cli")
_pyarrow = import_extra("pyarrow", "cli")
# For columns that are converted once, its own pool takes more memory and more time.
_pyarrow.set_memory_pool(_pyarrow.system_memory_pool())
