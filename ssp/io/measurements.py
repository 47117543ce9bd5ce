"""Reading measurements, for mixtures."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssp.io.cells import is_number, is_plain_number, may_be_grouped
from ssp.io.formats import open_table
from ssp.io.options import Column, Options, option
from ssp.io.source import Source
from ssp.io.table import Table
from ssp.io.words import names_summary, names_total
from ssp.support.arrays import Floats


def read_measurements(
    path: Source | Table,
    columns: Column | Sequence[Column] | None = None,
    *,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Floats:
    """Read columns of finite numbers. A missing value raises, naming its line.

    Parameters
    ----------
    path : path or open file
        Text, perhaps compressed, or a spreadsheet; "-" is standard input.
    columns : str, int or a sequence of them, optional
        By name, or by number from 1. Needed if more than one column holds numbers.
    sheet, delimiter, header, encoding : optional
        As for `read`.

    Returns
    -------
    ndarray
        Of shape (n,) for one column, and (n, d) for several.
    """
    wanted: Any = () if columns is None else columns
    asked = (wanted,) if np.ndim(wanted) == 0 else tuple(wanted)
    options = Options(
        sheet=sheet, delimiter=delimiter, header=header, encoding=encoding, columns=asked
    )
    return read_named(path, options)[0]


def read_named(path: Source | Table, options: Options) -> tuple[Floats, list[str]]:
    """The measurements, and the name of each column, which is empty if it has none."""
    with open_table(path, options) as table:
        chosen = [table.find(column) for column in options.columns or ()] or [_only_numbers(table)]
        _check_points(table, chosen)
        reals = _plain_numbers(table, chosen) or _any_numbers(table, chosen)
    for note in table.notes:
        warnings.warn(note, UserWarning, stacklevel=3)
    values = reals[0] if len(reals) == 1 else np.column_stack(reals)
    return values, [table.names[column] for column in chosen]


def _check_points(table: Table, chosen: list[int]) -> None:
    """Where other columns have decimal commas, 1.234 may well be a thousand and more."""
    for column in chosen:
        dotted = [row[column] for row in table.head if "." in row[column]]
        if not dotted or not all(may_be_grouped(cell) and cell[-4] == "." for cell in dotted):
            continue
        commas = (cell for row in table.head for cell in row if "," in cell and is_number(cell))
        if not all(map(may_be_grouped, commas)):
            raise ValueError(
                f"{dotted[0]!r} in {table.describe(column)} could hold a thousands separator, as"
                " the file has decimal commas; save it without separators"
            )


def _plain_numbers(table: Table, chosen: list[int]) -> list[Floats]:
    """The quick way, for columns that the table can give as finite numbers; otherwise nothing."""
    columns = [*chosen, table.used[0]]  # a row of totals shows in the first column
    if not all(is_plain_number(row[i]) for row in table.head for i in columns):
        return []
    chunks = []
    for chunk in table.numbers(columns):
        if chunk is None:
            return []
        chunks.append(chunk[:-1])
    reals = [np.concatenate(parts, dtype=np.float64) for parts in zip(*chunks, strict=True)]
    return reals if all(np.isfinite(column).all() for column in reals) else []


def _any_numbers(table: Table, chosen: list[int]) -> list[Floats]:
    cells = table.load([*chosen, table.used[0]])
    if names_total(last := cells.text(-1, -1)) or names_summary(last):
        raise ValueError(f"line {cells.lines[-1]}: {last!r} marks totals or summaries; remove it")
    return [cells.reals(i) for i in range(len(chosen))]


def _only_numbers(table: Table) -> int:
    numeric = list(filter(table.is_numeric, table.content)) or table.content
    if len(numeric) == 1:
        return numeric[0]
    commas = table.dialect.delimiter == "," and table.width == 2 and not table.has_header
    way_out = f"; for decimal commas, pass {option('delimiter', 'none')}" if commas else ""
    raise ValueError(
        f"the file has several columns; choose with --column (columns=); {table.choices()}{way_out}"
    )
