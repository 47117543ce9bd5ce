"""The text of cells as labels, counts and measurements. Each distinct text is parsed once."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from ssp.data.files.options import quoted
from ssp.support.arrays import Floats, Ints
from ssp.support.checks import MAX_SIZE

# What `Cells.parsed` gives for a cell that is not a count.
BLANK, TEXT, MISSING, INVALID, AMBIGUOUS = -1, -2, -3, -4, -5

_END_OF_FILE = "\x1a"  # as DOS programs mark it
_DECIMAL = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING = re.compile(r"n/?a|nan|null|none|[-+]?inf(inity)?|[-–.?]+|#[a-z/0]+[!?]?", re.IGNORECASE)
_WRITTEN_PLAINLY = re.compile(r"-?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+)([eE][-+]\d{1,3})?", re.ASCII)


def tidy(cell: str) -> str:
    """Without surrounding space or quotes, and with accents and spaces in their usual form."""
    cell = cell.strip().rstrip(_END_OF_FILE)
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1]:
        cell = cell[1:-1].strip()
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\ufeff\u200b"))


def tidy_all(texts: list[str]) -> np.ndarray:
    joined = "\n".join(["", *texts, ""])
    untidy = not joined.isascii() or any(
        sign in joined for sign in ('"', " \n", "\n ", "\t", _END_OF_FILE)
    )
    untidy = untidy or joined.count("\n") > len(texts) + 1
    return np.fromiter(map(tidy, texts) if untidy else texts, object, len(texts))


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_DECIMAL.fullmatch(cell) or _GROUPED.fullmatch(cell))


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
    return len(cell) < 400 and bool(_WRITTEN_PLAINLY.fullmatch(cell))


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
        grouped, decimal = _GROUPED.fullmatch(text), _DECIMAL.fullmatch(text)
        if grouped and not decimal and grouped[1] in ".,":
            return "." if grouped[1] == "," else ","
        if not (grouped and decimal) and (mark := re.search("[.,]", text)):
            return mark[0]
    return None


def _counts(texts: list[str], delimiter: str) -> list[int]:
    others = [text for text in texts if not (text.isdecimal() and len(text) < 16)]
    mark = _decimal_mark(others) or ("." if delimiter == "," else None)
    if any(text.isdecimal() and text.strip("0") for text in texts):
        # Beside bare integers, 1,200 is a count, but 1.000 could be one or a thousand.
        points = any(_GROUPED.fullmatch(text) and text[-4] == "." for text in others)
        mark = None if points else mark or ("." if delimiter != ";" else None)
    elif (
        mark is None
        and delimiter != ";"
        and all(text.endswith(".000") for text in filter(is_number, others))
    ):
        mark = "."
    parsed = {text: _count(text, mark) for text in others}
    return [parsed[text] if text in parsed else int(text) for text in texts]


def _count(text: str, decimal_mark: str | None) -> int:
    if not is_number(text):
        return MISSING if is_missing(text) else TEXT if text else BLANK
    value = _value(text, decimal_mark)
    if value is None:
        return AMBIGUOUS
    return int(value) if 0 <= value <= MAX_SIZE and value == int(value) else INVALID


def _reals(texts: np.ndarray, delimiter: str) -> Floats:
    """NaN for what is not a number, and infinity for what is ambiguous or out of range."""
    try:
        return texts.astype(np.float64)
    except ValueError:
        commas = any("," in text for text in texts)
        mark = _decimal_mark(list(texts)) or ("." if delimiter == "," or not commas else None)
        values = (_value(text, mark) if is_number(text) else np.nan for text in texts)
        return np.array([np.inf if value is None else float(value) for value in values])


@dataclass(frozen=True)
class Cells:
    """A block of a table: the cell at (i, j) holds `texts[codes[i, j]]`, on line `lines[i]`."""

    codes: np.ndarray
    texts: np.ndarray
    lines: Ints
    delimiter: str

    def __len__(self) -> int:
        return len(self.codes)

    def rows(self, which: Any) -> "Cells":
        return replace(self, codes=self.codes[which], lines=self.lines[which])

    def columns(self, which: Any) -> "Cells":
        return replace(self, codes=self.codes[:, which])

    def text(self, row: int, column: int) -> str:
        return self.texts[self.codes[row, column]]

    def labels(self, column: int) -> np.ndarray:
        return self.texts[self.codes[:, column]]

    def _used(self, codes: np.ndarray) -> np.ndarray:
        used = np.zeros(self.texts.size, bool)
        used[codes] = True
        return used

    def parsed(self) -> Ints:
        """Counts, with a negative code for each cell that is not one."""
        used, counts = self._used(self.codes), np.zeros(self.texts.size, np.int64)
        counts[used] = _counts(self.texts[used].tolist(), self.delimiter)
        return counts[self.codes]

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
        used, values = self._used(self.codes[:, column]), np.zeros(self.texts.size)
        values[used] = _reals(self.texts[used], self.delimiter)
        reals = values[self.codes[:, column]]
        if not np.isfinite(reals).all():
            row = int(np.argmin(np.isfinite(reals)))
            text = self.text(row, column)
            doubt = "could hold a decimal mark or a thousands separator; save it without commas"
            cause = doubt if may_be_grouped(text) else "is missing or not a finite number"
            raise ValueError(f"line {self.lines[row]}: {quoted(text)} {cause}")
        return reals
