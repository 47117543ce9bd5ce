"""Cells, of text or of numbers, as labels, counts and measurements."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Any, Self

import numpy as np

from ssp.support.arrays import Floats, Ints
from ssp.support.limits import MAX_SIZE
from ssp.support.text import quoted

# What `Cells.parsed` gives for a cell that is not a count.
BLANK = -1
TEXT = -2
MISSING = -3
INVALID = -4
AMBIGUOUS = -5

END_OF_FILE = "\x1a"  # as DOS programs mark it
_LONGEST_NUMBER = 400  # characters; a double needs no more
_SAFE_DIGITS = 16  # fewer than these are below 2**53
_DECIMAL = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING = re.compile(r"n/?a|nan|null|none|[-+]?inf(inity)?|[-–.?]+|#[a-z/0]+[!?]?", re.IGNORECASE)
_WRITTEN_PLAINLY = re.compile(r"-?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+)([eE][-+]\d{1,3})?", re.ASCII)


def tidy(cell: str) -> str:
    """Without surrounding space or quotes, and with accents and spaces in their usual form."""
    cell = cell.strip().rstrip(END_OF_FILE + "\0")  # fixed-width exports pad with NUL
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1]:
        cell = cell[1:-1].strip()
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\ufeff\u200b"))


def as_cell(value: Any) -> str | float:
    """Numbers stay numbers. Dates, truth values and the like are labels."""
    return value if type(value) in (str, int, float) else str(value)


def as_text(cell: str | float) -> str:
    """A cell as a label or a name."""
    if isinstance(cell, str):
        return tidy(cell)
    return str(int(cell) if cell % 1 == 0 else cell)


def as_texts(cells: list[Any]) -> np.ndarray:
    """The same of each. One search of them all shows that most columns are already tidy."""
    joined = "\n".join(["", *cells, ""]) if set(map(type, cells)) == {str} else END_OF_FILE
    untidy = any(sign in joined for sign in ('"', " \n", "\n ", "\t", "\0", END_OF_FILE))
    untidy = untidy or not joined.isascii() or joined.count("\n") > len(cells) + 1
    return np.fromiter(map(as_text, cells) if untidy else cells, object, len(cells))


def is_number(cell: str) -> bool:
    return len(cell) < _LONGEST_NUMBER and bool(
        _DECIMAL.fullmatch(cell) or _GROUPED.fullmatch(cell)
    )


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def mostly_numbers(cells: Iterable[str]) -> bool:
    votes = [is_number(cell) for cell in cells if cell and not is_missing(cell)]
    return 2 * sum(votes) > len(votes)


def may_be_grouped(cell: str) -> bool:
    """Whether the mark in a number such as 1.234 could separate thousands."""
    return bool(_GROUPED.fullmatch(cell))


def is_plain_number(cell: str) -> bool:
    """Whether a label is a number, as a program would write it; 007 and 12E3 are codes."""
    return len(cell) < _LONGEST_NUMBER and bool(_WRITTEN_PLAINLY.fullmatch(cell))


def as_numbers(labels: np.ndarray) -> np.ndarray:
    """Labels as numbers, if that is what they all are."""
    if not all(map(is_plain_number, labels)):
        return labels
    numbers = (int(label) if label.lstrip("-").isdigit() else float(label) for label in labels)
    return np.fromiter(numbers, object, labels.size)


def _value(text: str, decimal_mark: str | None) -> Decimal | None:
    """A number; None if it is one like 1,234 and the decimal mark is not known."""
    grouped = _GROUPED.fullmatch(text)
    if grouped and _DECIMAL.fullmatch(text) and decimal_mark is None:
        return None
    if grouped and not (_DECIMAL.fullmatch(text) and grouped[1] == decimal_mark):
        text = text.replace(grouped[1], "")
    return Decimal(text.replace(",", ".").replace("−", "-"))


def _decimal_mark(texts: list[str]) -> str | None:
    """The mark, if a number that can be read only one way shows it."""
    for text in filter(is_number, texts):
        grouped = _GROUPED.fullmatch(text)
        decimal = _DECIMAL.fullmatch(text)
        if grouped and not decimal and grouped[1] in ".,":
            return "." if grouped[1] == "," else ","
        if not (grouped and decimal) and (mark := re.search("[.,]", text)):
            return mark[0]
    return None


def _counts(cells: list[Any], delimiter: str) -> list[int]:
    cells = [_unless_whole(tidy(cell)) if isinstance(cell, str) else cell for cell in cells]
    others = [cell for cell in cells if isinstance(cell, str)]
    mark = _decimal_mark(others) or ("." if delimiter == "," else None)
    if any(cell for cell in cells if not isinstance(cell, str)):
        # Beside bare integers, 1,200 is a count, but 1.000 could be one or a thousand.
        points = any(_GROUPED.fullmatch(text) and text[-4] == "." for text in others)
        mark = None if points else mark or ("." if delimiter != ";" else None)
    elif (
        mark is None
        and delimiter != ";"
        and all(text.endswith(".000") for text in filter(is_number, others))
    ):
        mark = "."
    return [_count(cell, mark) for cell in cells]


def _unless_whole(text: str) -> str | int:
    return int(text) if text.isdecimal() and len(text) < _SAFE_DIGITS else text


def _count(cell: Any, decimal_mark: str | None) -> int:
    if isinstance(cell, str) and not is_number(cell):
        return MISSING if is_missing(cell) else TEXT if cell else BLANK
    value = _value(cell, decimal_mark) if isinstance(cell, str) else cell
    if value is None:
        return AMBIGUOUS
    return int(value) if 0 <= value <= MAX_SIZE and value == int(value) else INVALID


def _reals(cells: list[Any], delimiter: str) -> Floats:
    """NaN for what is not a number, and infinity for what is ambiguous or out of range."""
    with suppress(ValueError):
        return np.fromiter(map(float, cells), np.float64)
    texts = {cell: tidy(cell) for cell in cells if isinstance(cell, str)}
    commas = any("," in text for text in texts)
    mark = _decimal_mark([*texts.values()]) or ("." if delimiter == "," or not commas else None)
    parsed = {raw: _value(text, mark) if is_number(text) else np.nan for raw, text in texts.items()}
    values = (parsed.get(cell, cell) for cell in cells)
    return np.array([np.inf if value is None else float(value) for value in values])


@dataclass(frozen=True)
class Cells:
    """A block of a table: the cell at (i, j) holds `values[codes[i, j]]`, on line `lines[i]`.

    Each distinct value is parsed once. `delimiter` hints at what a comma in a number means.
    """

    codes: Any
    values: np.ndarray
    lines: Ints
    delimiter: str

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, which: Any) -> Self:
        return replace(self, codes=self.codes[which], lines=self.lines[which])

    def columns(self, which: Any) -> Self:
        return replace(self, codes=self.codes[:, which])

    def text(self, row: int, column: int) -> str:
        return as_text(self.values[self.codes[row, column]])

    def _column(self, column: int) -> np.ndarray:
        return self.codes[:, column]

    def _converted(self, codes: np.ndarray, convert: Callable, dtype: type) -> np.ndarray:
        used = np.zeros(self.values.size, bool)
        used[codes] = True
        converted: np.ndarray = np.zeros(self.values.size, dtype)
        converted[used] = convert(self.values[used].tolist())
        return converted[codes]

    def labels(self, column: int) -> np.ndarray:
        return self._converted(self._column(column), as_texts, object)

    def parsed(self) -> Any:
        """Counts, with a negative code for each cell that is not one; sparse if the codes are."""
        return self._converted(self.codes, partial(_counts, delimiter=self.delimiter), np.int64)

    def counts(self) -> Ints:
        """Counts, which every cell must hold."""
        counts = self.parsed()
        if (counts < 0).any():
            row, column = np.argwhere(counts < 0)[0]
            raise self.error(row, column, counts[row, column])
        return counts

    def error(self, row: int, column: int, code: int) -> ValueError:
        shown = quoted(self.text(row, column))
        causes = {
            BLANK: "the count is blank; write 0 if there were none",
            TEXT: f"{shown} is not a count",
            MISSING: f"{shown} is a missing value, not a count; write 0 if there were none",
            INVALID: f"{shown} is not a whole number from 0 to 2**53; raw counts are needed,"
            " not proportions or normalized values",
            AMBIGUOUS: f"{shown} has a decimal mark or a thousands separator; raw counts are"
            " needed, written without either",
        }
        return ValueError(f"line {self.lines[row]}: {causes[code]}")

    def reals(self, column: int) -> Floats:
        """Finite numbers, which every cell of the column must hold."""
        convert = partial(_reals, delimiter=self.delimiter)
        reals = self._converted(self._column(column), convert, np.float64)
        if not np.isfinite(reals).all():
            row = int(np.argmin(np.isfinite(reals)))
            text = self.text(row, column)
            unclear = "could hold a decimal mark or a thousands separator; save it without commas"
            cause = unclear if may_be_grouped(text) else "is missing or not a finite number"
            raise ValueError(f"line {self.lines[row]}: {quoted(text)} {cause}")
        return reals
