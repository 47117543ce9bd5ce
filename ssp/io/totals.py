"""Rows and columns that sum the others, and so are not data."""

from typing import Any

import numpy as np

from ssp.io.cells import Cells
from ssp.io.table import Table
from ssp.io.words import may_name_total, names_total
from ssp.support.arrays import Ints
from ssp.support.text import quoted

_LEAST_SUSPECT = 30  # a smaller count may well be the sum of the others by chance


def _sums(counts: Any, axis: int) -> Ints:
    """Of an array, dense or sparse, without the negative codes."""
    return (counts * (counts > 0)).sum(axis=axis)


def data_rows(table: Table, cells: Cells, label: int, counts: Ints) -> slice:
    """All but a last or first row that is called a total and, in most columns, is one."""
    kept = slice(None)
    for row, others in ((-1, slice(-1)), (0, slice(1, None))):
        if len(cells) > 1 and may_name_total(text := cells.text(row, label)):
            sums = _sums(counts[others], 0)
            agree = (sums == _sums(counts[[row]], 0))[sums > 0]
            name = f"Line {cells.lines[row]}, {quoted(text)},"
            if _is_total(table, name, text, "rows", 0 < agree.size <= 2 * agree.sum()):
                kept = others
                break
    _check_running_sums(table, cells.rows(kept), label, counts[kept])
    return kept


def data_columns(table: Table, counts: Ints, kept: list[int], names: list[str]) -> list[int]:
    """Those of `kept`, but for a last or first one that is called a total and is one."""
    for end, others in ((kept[-1], kept[:-1]), (kept[0], kept[1:])):
        if others and may_name_total(names[end]):
            adds_up = (_sums(counts[:, others], 1) == _sums(counts[:, [end]], 1)).all()
            if _is_total(table, f"Column {quoted(names[end])}", names[end], "columns", adds_up):
                return others
    return kept


def _is_total(table: Table, subject: str, name: str, others: str, adds_up: bool) -> bool:
    if adds_up:
        table.note(f"{subject} is the sum of the other {others} and was left out.")
    elif names_total(name):
        table.note(f"{subject} is not the sum of the other {others}, so it was counted as data.")
    return adds_up


def _check_running_sums(table: Table, cells: Cells, label: int, counts: Ints) -> None:
    """Subtotals, a total with more summaries below it, and one under an unfamiliar name."""
    sizes = _sums(counts, 1)
    summing = (2 * sizes == np.cumsum(sizes)) & (np.cumsum(sizes > 0) > 2)
    for row in np.flatnonzero(summing).tolist():
        text = cells.text(row, label)
        found = f"{cells.lines[row]}, {quoted(text)}, is the sum of the rows above it"
        if names_total(text) or "total" in text.casefold():
            raise ValueError(f"line {found}; remove it, and any other rows of summaries")
        if text and row == len(cells) - 1 and sizes[row] >= _LEAST_SUSPECT:
            table.note(f"Line {found}, but was counted as data; if it is a total, remove it.")
