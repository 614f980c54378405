"""Imports point one way, as docs/contributing.md draws them."""

import ast
import graphlib
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "fairpool"


def module_name(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts)


def imports_of(path):
    """The package's own modules that a file imports, also inside functions and for types."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            home = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                options = [
                    home / alias.name,
                    home / alias.name / "__init__",
                    home,
                    home / "__init__",
                ]
                found = [each for each in options if each.with_suffix(".py").exists()]
                yield from map(module_name, found[:1])


IMPORTS = {module_name(path): set(imports_of(path)) for path in SOURCE.rglob("*.py")}


def test_no_module_is_in_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert order.index("metrics.base") < order.index("auditing.job")


def test_no_folder_is_in_a_circle():
    folders = {}
    for module, imported in IMPORTS.items():
        own = module.split(".")[0]
        folders.setdefault(own, set()).update({name.split(".")[0] for name in imported} - {own})
    order = list(graphlib.TopologicalSorter(folders).static_order())
    assert order.index("report") < order.index("bounds") < order.index("auditing")
    assert folders["report"] <= {"_arrays", "_runtime"}
