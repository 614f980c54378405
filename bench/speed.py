"""Time fairpool beside its peers, check that their answers agree, and print the ratios.

    python bench/speed.py [--quick] [--json FILE] [SECTION ...]

`--quick` runs small cases, for the checks alone: its times mean nothing.
"""

from __future__ import annotations

import argparse
import json
import platform
import statistics
from pathlib import Path

import audits
import busy
import certificates
import commands
import fits
import interfaces
import scaling
import solvers
import suprema
import varied
import wide

from fairpool._core.rows import kernel_name

SECTIONS = {
    "suprema": suprema.run,
    "tolerances": suprema.tolerances,
    "fits": fits.run,
    "wide-fits": fits.run_wide,
    "solvers": solvers.run,
    "certificates": certificates.run,
    "varied": varied.run,
    "wide": wide.run,
    "audits": audits.run,
    "audit-footprint": audits.footprint,
    "interfaces": interfaces.run,
    "sparse": interfaces.sparse,
    "pooling": interfaces.pooling,
    "busy": busy.run,
    "commands": commands.run,
    "growth": scaling.growth,
    "footprint": scaling.footprint,
    "row-pass": scaling.row_pass,
}


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def summarise_suprema(rows: list[dict]) -> None:
    ratios = {
        "against the faster peer, two threads": [row["ratio"] for row in rows],
        "against the faster peer, per core": [row["ratio per core"] for row in rows],
        "two threads against one": [row["ratio"] / row["ratio per core"] for row in rows],
    }
    print()
    for name, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{name}: least {cell(min(values))}x, geometric mean {cell(mean)}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--json", type=Path, default=Path("build/speed.json"), metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    results: dict[str, object] = {"machine": f"{platform.machine()}, {kernel_name()} kernels"}
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n")
        results[name] = rows = []
        for row in SECTIONS[name](options.quick):
            if not rows:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(map(cell, row.values())), "|", flush=True)
            rows.append(row)
        if name == "suprema":
            summarise_suprema(rows)
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
