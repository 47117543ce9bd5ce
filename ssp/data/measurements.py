"""Reading measurements, for mixtures."""

import warnings
from collections.abc import Sequence

import numpy as np

from ssp.data.files.cells import is_plain_number
from ssp.data.files.options import Column, Options, option
from ssp.data.files.source import Source
from ssp.data.files.table import Table, open_table
from ssp.data.files.words import names_total
from ssp.support.arrays import Floats


def read_measurements(
    path: Source,
    columns: Column | Sequence[Column] | None = None,
    *,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
) -> Floats:
    """Read columns of finite numbers. A missing value raises, naming its line.

    Parameters
    ----------
    path : path or open file
        Text, perhaps compressed, or a spreadsheet; "-" is standard input.
    columns : str, int or a sequence of them, optional
        By name, or by number from 1. Needed if more than one column holds numbers.
    sheet, delimiter, header : optional
        As for `read`.

    Returns
    -------
    ndarray
        Of shape (n,) for one column, and (n, d) for several.
    """
    asked = (
        (columns,) if isinstance(columns, str | int) else tuple(() if columns is None else columns)
    )
    options = Options(sheet=sheet, delimiter=delimiter, header=header, columns=asked)
    with open_table(path, options) as table:
        chosen = [table.find(column) for column in asked] or [_only_numbers(table)]
        reals = _plain_numbers(table, chosen) or _any_numbers(table, chosen)
    for note in table.notes:
        warnings.warn(note, UserWarning, stacklevel=2)
    return reals[0] if len(reals) == 1 else np.column_stack(reals)


def _plain_numbers(table: Table, chosen: list[int]) -> list[Floats]:
    """The quick way, for columns that pandas reads as finite floats; otherwise nothing."""
    # A row of totals shows in the first column, so that is parsed too.
    types = dict.fromkeys([*chosen, table.used[0]], np.dtype(np.float64))
    if not all(is_plain_number(row[i]) for row in table.head for i in types):
        return []
    try:
        chunks = [[chunk[i] for i in chosen] for chunk in table.scanner.columns(types)]
    except ValueError:
        return []
    reals = [np.concatenate(parts) for parts in zip(*chunks, strict=True)]
    return reals if all(np.isfinite(column).all() for column in reals) else []


def _any_numbers(table: Table, chosen: list[int]) -> list[Floats]:
    cells = table.load([*chosen, table.used[0]])
    if names_total(last := cells.text(-1, -1)):
        raise ValueError(f"line {cells.lines[-1]}: {last!r} marks a row of totals; remove it")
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
