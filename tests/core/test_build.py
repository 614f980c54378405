"""What the C sources refuse to compile, and what the build leaves of the processor's settings."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import run_python

SOURCES = Path(__file__).parents[2] / "csrc"


def compiler_errors(file, *flags):
    command = ["cc", "-fsyntax-only", "-DFP_SET=portable", *flags, file]
    done = subprocess.run(command, capture_output=True, text=True)
    return [line for line in done.stderr.splitlines() if "error" in line]


def test_importing_does_not_flush_tiny_numbers_to_zero(tmp_path):
    """This can fail only on a build with fast-math in CFLAGS, such as two of CI's."""
    script = """
    import sys
    import fairpool
    print(sys.float_info.min / 2 * 2 == sys.float_info.min)
    """
    assert run_python(script, tmp_path).strip() == "True"


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_the_kernels_refuse_fast_math_that_nothing_cancels(flag):
    errors = compiler_errors(SOURCES / "sum_losses.c", flag)
    assert "needs IEEE arithmetic" in errors[0]


def test_a_loss_without_its_code_does_not_compile(tmp_path):
    sources = shutil.copytree(SOURCES, tmp_path / "csrc")
    assert compiler_errors(sources / "sum_losses.c") == []
    kinds = sources / "loss_kinds.h"
    kinds.write_text(kinds.read_text().replace("} fp_loss;", ", FP_HINGE } fp_loss;"))

    errors = [line for line in compiler_errors(sources / "sum_losses.c") if "FP_HINGE" in line]

    blamed = {Path(line.partition(":")[0]).name for line in errors}
    assert blamed == {"loss_kinds.h", "losses.h", "sum_losses.c"}
