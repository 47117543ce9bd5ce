"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from ssp.io.cells import as_cell, as_text
from ssp.io.dialect import Row, is_comment, is_run
from ssp.io.options import Options, option
from ssp.io.rows import HEAD_ROWS, Batch, RowTable
from ssp.io.source import peek
from ssp.io.table import Table
from ssp.support.text import listed

_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a zip archive, and an OLE compound file


def open_table(data: IO[bytes], options: Options) -> Table | None:
    if peek(data, 4) in _SIGNATURES:
        return _Sheet(_read_rows(data, options.sheet), options)
    if options.sheet is not None:
        raise ValueError(f"{option('sheet')} is for spreadsheets, and this is not one")
    return None


class _Sheet(RowTable):
    def __init__(self, rows: list[Row], options: Options) -> None:
        filled = (i for i, row in enumerate(rows) if any(cell != "" for cell in row))
        top = list(islice(filled, HEAD_ROWS))
        body = [rows[i] for i in top if not is_comment(as_text(rows[i][0]))]
        if body and is_run(body, options):
            rows = [[cell] for row in rows for cell in row]
            top = [min(len(rows), HEAD_ROWS)]
        self._rows = rows
        super().__init__(rows[: max(top, default=0) + 1], options)

    def _batches(self) -> Iterator[Batch]:
        return self._batched(islice(self._rows, self._skipped, None), self._skipped + 1)


def _read_rows(data: IO[bytes], name: str | None) -> list[Row]:
    """The rows of the sheet that is named, or of the only one that is filled."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(data)
        titles = book.sheet_names
        if name is not None and name not in titles:
            raise ValueError(f"there is no sheet {name!r}; the sheets are {listed(titles)}")
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False)
            for title in (titles if name is None else [name])
        }
    except BaseException as error:
        # Some damage makes the Rust code panic, and that exception's class cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"cannot read the spreadsheet: {error}") from error
    filled = [title for title in sheets if sheets[title].height]
    if len(filled) > 1:
        raise ValueError(f"choose one of the sheets {listed(filled)} with {option('sheet')}")
    rows = sheets[filled[0]].to_python(skip_empty_area=False) if filled else []
    for row in rows:
        row[:] = map(as_cell, row)
    return rows
