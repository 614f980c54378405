"""A statsmodels formula, as columns that are fixed functions of a row.

A product of numbers is a number, and a combination of categories is a category.
"""

from __future__ import annotations

import ast
import copy
import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats
from .._inputs.categories import Category, Level, as_level
from .._inputs.columns import Column, library_column
from .._inputs.numeric import Layout
from .._score import LinearScore, Lookup
from .base import is_from
from .refusal import NeedsHeldOutRowsError

_ROW_FUNCTIONS = {"I"} | {
    f"{numpy}.{name}"
    for numpy in ("np", "numpy")
    for name in (
        *("log", "log1p", "log2", "log10", "exp", "sqrt", "square", "power", "abs", "sign"),
        *("minimum", "maximum", "clip", "where", "floor", "sin", "cos", "tanh"),
    )
}


class _Product(NamedTuple):
    """Of a formula's factors: all numbers, or all categories."""

    factors: tuple[Any, ...]  # patsy's `FactorInfo`s

    @property
    def name(self) -> str:
        return ":".join(each.factor.name() for each in self.factors)

    @property
    def is_category(self) -> bool:
        return bool(self.factors[0].type == "categorical")

    def column(self, X: Any) -> Column:
        parts = [_evaluated(each, X) for each in self.factors]
        if not self.is_category:
            return Column(np.prod([part.to_floats() for part in parts], axis=0))
        if len(parts) == 1:
            return parts[0]
        by_row = (map(each.levels.__getitem__, each.codes) for each in map(Category.of, parts))
        return Column(np.array(list(map(_combined, zip(*by_row, strict=True))), dtype=object))

    def lookup(self, contrasts: dict[Any, Any], coef: Floats) -> Lookup:
        """In patsy's columns, the first factor changes fastest. An unknown level gets 0."""
        factors = self.factors[::-1]
        matrices = [contrasts[each.factor].matrix for each in factors]
        values = coef.reshape([matrix.shape[1] for matrix in matrices])
        for matrix in matrices:
            values = np.tensordot(values, matrix, axes=(0, 1))
        cells = itertools.product(*(map(as_level, each.categories) for each in factors))
        levels = (_combined(cell[::-1]) for cell in cells)
        return Lookup(dict(zip(levels, values.ravel().tolist(), strict=True)), 0.0)


def _combined(levels: tuple[Level, ...]) -> Level:
    return levels[0] if len(levels) == 1 else repr(levels)


def _evaluated(info: Any, X: Any) -> Column:
    values = info.factor.eval(info.state, X)
    values = values.data if is_from("patsy", values) else values  # what `C(...)` wraps
    column = library_column(values)
    return Column(np.asarray(values)) if column is None else column


def _derive(products: list[_Product], X: Any) -> list[Column]:
    if not is_from("pandas", X, "DataFrame"):
        raise TypeError(
            "A model with a formula needs X as a pandas frame, with the formula's columns."
        )
    own = copy.deepcopy(X)
    return [product.column(own) for product in products]


def read_formula(data: Any, params: Floats) -> tuple[LinearScore, Layout]:
    """`data` is that of a statsmodels model."""
    design = getattr(data, "model_spec", None) or data.design_info
    if not is_from("patsy", design):
        raise NeedsHeldOutRowsError("fairpool reads a formula only if patsy evaluated it.")
    for info in design.factor_infos.values():
        _require_fixed(info, set(data.frame))
    products, slopes, lookups, intercept, start = [], [], [], 0.0, 0
    for part in itertools.chain(*design.term_codings.values()):
        coef, start = params[start : start + part.num_columns], start + part.num_columns
        product = _Product(tuple(design.factor_infos[factor] for factor in part.factors))
        if not product.factors:
            intercept += float(coef[0])
            continue
        if len({each.type for each in product.factors}) > 1:
            raise NeedsHeldOutRowsError(
                f"The formula's term {product.name} has a slope for each level that the rows "
                "showed, so it is not additive in a fixed list of columns."
            )
        products.append(product)
        if product.is_category:
            lookups.append(product.lookup(part.contrast_matrices, coef))
        else:
            slopes.append(float(coef[0]))
    if not products:
        raise NeedsHeldOutRowsError("The formula has no term but its intercept.")
    layout = Layout(
        names=tuple(product.name for product in products),
        width=len(products),
        numbers=tuple(k for k, product in enumerate(products) if not product.is_category),
        categories=tuple(k for k, product in enumerate(products) if product.is_category),
        derive=functools.partial(_derive, products),
    )
    return LinearScore(np.array(slopes), intercept, tuple(lookups)), layout


def _require_fixed(info: Any, columns: set[Any]) -> None:
    code = info.factor.name()
    if info.state["transforms"]:
        reason = "was fitted to the rows, as a spline's knots and a mean are"
    elif (part := _unfixed_part(ast.parse(code, mode="eval").body, columns)) is not None:
        reason = f"uses {part}, which is not known to be a fixed function of one row"
    elif info.type == "numerical" and info.num_columns != 1:
        reason = "gives several columns"
    else:
        return
    raise NeedsHeldOutRowsError(f"The formula's term {code} {reason}.")


def _unfixed_part(node: ast.expr, columns: set[Any]) -> str | None:
    """The first part that is not a column, a constant, arithmetic or one of `_ROW_FUNCTIONS`."""
    children: list[ast.expr]
    match node:
        case ast.Constant():
            return None
        case ast.Name(id=name) | ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=name)]):
            return None if name in columns else ast.unparse(node)
        case ast.Call(func=ast.Name(id="C"), args=[data, *_]):
            children = [data]  # the other arguments only tie the levels' coefficients
        case ast.Call(func=function, args=arguments, keywords=[]) if (
            ast.unparse(function) in _ROW_FUNCTIONS
        ):
            children = arguments
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() if "@" not in ast.unparse(node):
            children = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        case _:
            return ast.unparse(node)
    return next(filter(None, (_unfixed_part(child, columns) for child in children)), None)
