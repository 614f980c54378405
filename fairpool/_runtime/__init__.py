"""What fairpool borrows from the process around it: threads, workers, a progress bar, extras."""

from .._core.team import checkpoint
from .blas import interruptibly, serial_blas
from .extras import import_extra
from .progress import Progress, progress_bar
from .tasks import run_tasks

__all__ = [
    "Progress",
    "checkpoint",
    "import_extra",
    "interruptibly",
    "progress_bar",
    "run_tasks",
    "serial_blas",
]
