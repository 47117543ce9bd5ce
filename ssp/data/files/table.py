"""A file as a table of text, read by pandas in chunks."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

import numpy as np

from ssp.data.files.cells import count_error, mostly_numbers, tidy, to_counts
from ssp.data.files.dialect import find_dialect, is_comment
from ssp.data.files.header import find_start, trimmed
from ssp.data.files.options import Column, Options, listed, option, quoted
from ssp.data.files.source import Source, open_text
from ssp.support.arrays import Ints
from ssp.support.errors import InfeasibleError

MAX_CELLS = 2 * 10**8
MAX_COLUMNS = 10**6
MAX_LINE = 10**8  # characters

_CHUNK_CELLS = 1 << 18
_LONGEST_FOOTER = 8  # rows


@contextmanager
def open_table(source: Source, options: Options) -> Iterator["Table"]:
    with open_text(source, options.sheet) as (text, delimiter):
        yield Table(text, options, delimiter)


class Table:
    """`head` holds the first rows of data; `notes` gathers what was left out along the way."""

    def __init__(self, text: IO[str], options: Options, delimiter: str | None) -> None:
        self._text = text
        lines = _first_lines(text)
        self.dialect = find_dialect(lines, options, delimiter)
        ends, padded = zip((0, []), *self.dialect.rows(lines), strict=True)
        rows = [trimmed(row) for row in padded[1:]]
        start = find_start(rows, options)
        self._skipped = ends[start.row]
        self._fields = max(map(len, padded[start.row :]))
        body = [row for row in rows[start.row :] if row and not _is_remark(row)]
        self.has_header = start.names is not None
        self.width = len(start.names or max(body, key=len, default=[""]))
        if max(self._fields, self.width) > MAX_COLUMNS:
            raise InfeasibleError(f"a table may have {MAX_COLUMNS:,} columns; transpose this one")
        self.names = start.names or [""] * self.width
        self.head = [row + [""] * (self.width - len(row)) for row in body]
        self.notes: dict[str, None] = {}
        if start.titles:
            titles = [" ".join(filter(None, row)) for row in start.titles]
            self.note(f"Text above the table was skipped: {listed(titles, 3)}.")

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def is_numeric(self, column: int) -> bool:
        return mostly_numbers(row[column] for row in self.head)

    @cached_property
    def used(self) -> list[int]:
        """The columns that have a name or, near the top, a value."""
        return [i for i, name in enumerate(self.names) if name or any(r[i] for r in self.head)]

    @cached_property
    def content(self) -> list[int]:
        """The used columns, without the unnamed row numbers that R and pandas put first."""
        first, *rest = self.used
        numbered = self.has_header and not self.names[first] and self.numbers_rows(first, 1)
        return rest if numbered and rest else self.used

    def numbers_rows(self, column: int, least: int = 4) -> bool:
        """Whether a column of at least so many rows counts up from 0 or 1."""
        cells = [row[column] for row in self.head]
        counting = ([str(i + start) for i in range(len(cells))] for start in (0, 1))
        return len(cells) >= least and cells in counting

    def describe(self, column: int) -> str:
        return f"column {quoted(self.names[column]) if self.names[column] else column + 1}"

    def choices(self) -> str:
        if self.has_header:
            return f"the columns are {listed([name for name in self.names if name])}"
        return f"there is no header, so number the columns from 1 to {self.width}"

    def find(self, column: Column) -> int:
        """The position of a column given by name or by its number from 1."""
        wanted = tidy(str(column))
        matches = [i for i, name in enumerate(self.names) if name == wanted] or [
            i for i, name in enumerate(self.names) if name.casefold() == wanted.casefold()
        ]
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {wanted!r}; give its number")
        if matches and isinstance(column, str):
            return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise ValueError(f"there is no column {column!r}; {self.choices()}")

    def frames(self, types: dict[int, Any], numbered: bool = True) -> Iterator[Any]:
        """Chunks from pandas. Columns not in `types` keep only their first byte."""
        import pandas as pd

        self._text.seek(0)
        stream = (
            _Rewritten(self._text, self.dialect.rewrite) if self.dialect.rewrite else self._text
        )
        # pandas can drop the cells of an overlong row in silence, so spare columns catch them.
        fields = max(self._fields, self.width) + (self.dialect.delimiter in ",;|\t")
        for _ in range(self._skipped):
            stream.readline()
        wanted = {i: types.get(i, "S1") for i in range(fields)}
        try:
            with pd.read_csv(
                stream,  # type: ignore[call-overload]
                sep=self.dialect.delimiter,
                quoting=self.dialect.quoting,
                skipinitialspace=True,
                header=None,
                names=range(fields),
                index_col=False,
                dtype={i: kind for i, kind in wanted.items() if kind is not None},
                na_filter=False,
                skip_blank_lines=not numbered,
                low_memory=False,
                chunksize=max(_CHUNK_CELLS // fields, min(1024, 64 * _CHUNK_CELLS // fields)),
            ) as reader:
                for frame in reader:
                    self._check_width(frame)
                    yield frame
        except pd.errors.ParserError as error:
            raise self._explain(str(error)) from error

    def _check_width(self, frame: Any) -> None:
        spare = frame.iloc[:, self.width :].to_numpy().astype("S1")
        overlong = (spare > b" ").any(axis=1)
        if overlong.any():
            raise self._overlong(frame.index[overlong.argmax()] + 1)

    def _overlong(self, row: int) -> ValueError:
        return ValueError(
            f"line {self._skipped + row}: the row has more than the table's {self.width} cells;"
            f" put quotes around a cell that holds the delimiter, or pass {option('delimiter')}"
        )

    def _explain(self, message: str) -> ValueError:
        if found := re.search(r"fields in line (\d+)", message):
            return self._overlong(int(found[1]))
        if found := re.search(r"inside string starting at row (\d+)", message):
            return ValueError(f"line {self._skipped + int(found[1]) + 1}: a quote is left open")
        return ValueError(f"the rows do not form a table: {message.strip()}")

    def chunks(self, columns: Sequence[int]) -> Iterator[tuple[Ints, np.ndarray]]:
        """Line numbers and cells, without blank rows, comments and notes under the table."""
        kept = sorted({0, *columns})
        frames = self.frames(dict.fromkeys(kept, object))
        frame = next(frames, None)
        while frame is not None:
            following = next(frames, None)
            lines = np.arange(len(frame)) + (
                frame.index[0] + self._skipped + 1 if len(frame) else 0
            )
            cells = frame[list(columns)].to_numpy()
            if self.width > 1:
                data = self._data_rows(frame, kept, last=following is None)
                lines, cells = (lines, cells) if data.all() else (lines[data], cells[data])
            yield lines, cells
            frame = following

    def _data_rows(self, frame: Any, kept: list[int], last: bool) -> np.ndarray:
        lone = np.arange(len(frame))  # the rows that have nothing after their first cell
        for column in sorted(range(1, self.width), key=set(kept).__contains__):
            cells = frame[column].to_numpy()[lone]
            lone = lone[cells == ("" if cells.dtype == object else b"")]
            if not lone.size:
                break
        data = np.ones(len(frame), bool)
        firsts = [tidy(cell) for cell in frame[0].to_numpy()[lone]]
        data[lone] = [bool(cell) and not is_comment(cell) for cell in firsts]
        if last:
            # Lone cells at the very end, below a blank row, are footnotes.
            tail = np.flatnonzero(lone == np.arange(len(frame) - lone.size, len(frame)))
            gaps = [i for i in tail if not firsts[i]]
            footer = [firsts[i] for i in tail if gaps and i > gaps[0] and data[lone[i]]]
            if 0 < len(footer) <= _LONGEST_FOOTER:
                data[lone[gaps[0]] :] = False
                self.note(f"Text below the table was skipped: {listed(footer, 3)}.")
        return data

    def load(self, columns: Sequence[int]) -> tuple[Ints, np.ndarray]:
        """All of `chunks` at once."""
        parts, size = [], 0
        for lines, cells in self.chunks(columns):
            if self.width == 1:
                lines, cells = _without_gaps(lines, cells)
            parts.append((lines, cells))
            size += cells.size
            if size > MAX_CELLS:
                raise InfeasibleError(f"a table of counts may have {MAX_CELLS:,} cells; split it")
        if not size:
            raise ValueError("the file holds no data")
        return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])

    def counts(self, lines: Ints, cells: np.ndarray) -> Ints:
        """Cells that must all be counts."""
        counts = to_counts(cells, self.dialect.delimiter)
        if (counts < 0).any():
            at = tuple(np.argwhere(counts < 0)[0])
            raise count_error(lines[at[0]], cells[at], counts[at])
        return counts


def _is_remark(row: list[str]) -> bool:
    return len(row) == 1 and is_comment(row[0])


def _without_gaps(lines: Ints, cells: np.ndarray) -> tuple[Ints, np.ndarray]:
    """A single column without its blank lines and comments."""
    import pandas as pd

    codes, texts = pd.factorize(cells[:, 0])
    data = np.array([bool(tidy(text)) and not is_comment(text) for text in texts], bool)[codes]
    return lines[data], cells[data]


def _first_lines(text: IO[str]) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while filled < 200 and (size < 1 << 16 or filled < 8) and (line := text.readline(MAX_LINE)):
        if len(line) == MAX_LINE or len(lines) > 10**5:
            raise InfeasibleError("the file's first lines are too long, or hold no data")
        lines.append(line)
        size += len(line)
        filled += bool(line.strip()) and not is_comment(line)
    return lines


class _Rewritten:
    """A text file whose lines pass through a function."""

    def __init__(self, text: IO[str], rewrite: Callable[[str], str]) -> None:
        self._text, self._rewrite = text, rewrite

    def readline(self) -> str:
        return self._text.readline()

    def read(self, size: int) -> str:
        return "".join(map(self._rewrite, self._text.readlines(size)))

    def __iter__(self) -> Iterator[str]:
        return map(self._rewrite, self._text)
