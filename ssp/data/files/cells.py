"""The text of cells as labels, counts and measurements. Each distinct text is parsed once."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from ssp.data.files.options import quoted
from ssp.support.arrays import Floats, Ints
from ssp.support.checks import MAX_SIZE

# What `to_counts` gives for a cell that is not a count.
BLANK, TEXT, MISSING, INVALID, AMBIGUOUS = -1, -2, -3, -4, -5

_DECIMAL = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING = re.compile(r"n/?a|nan|null|none|[-+]?inf(inity)?|[-–.?]+|#[a-z/0]+[!?]?", re.IGNORECASE)
_WRITTEN_PLAINLY = re.compile(r"-?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+)([eE][-+]\d{1,3})?", re.ASCII)
_UNTIDY = re.compile(r"[^!#-~\n]")


def tidy(cell: str) -> str:
    """Without surrounding space or quotes, and with accents and spaces in their usual form."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1]:
        cell = cell[1:-1].strip()
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\ufeff\u200b"))


def to_labels(cells: np.ndarray) -> np.ndarray:
    texts = cells.tolist()
    if not _UNTIDY.search("\n".join(texts)):
        return cells
    return np.fromiter(map(tidy, texts), object, len(texts))


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_DECIMAL.fullmatch(cell) or _GROUPED.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def mostly_numbers(cells: Iterable[str]) -> bool:
    votes = [is_number(cell) for cell in cells if cell and not is_missing(cell)]
    return 2 * sum(votes) > len(votes)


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


def _distinct(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    import pandas as pd

    codes, texts = pd.factorize(cells.ravel())
    return codes.reshape(cells.shape), to_labels(texts).tolist()


def to_counts(cells: np.ndarray, delimiter: str) -> Ints:
    """Counts, with a negative code for each cell that is not one."""
    codes, texts = _distinct(cells)
    others = [text for text in texts if not (text.isdecimal() and len(text) < 16)]
    mark = _decimal_mark(others)
    if mark is None and delimiter == ",":
        mark = "."
    if any(text.isdecimal() and text.strip("0") for text in texts):
        # Beside bare integers, 1,200 is a count, but 1.000 could be one or a thousand.
        mark = mark or ("." if delimiter != ";" and "." not in "".join(others) else None)
    elif mark is None and all(text.endswith(".000") for text in filter(is_number, others)):
        mark = "."
    parsed = {text: _count(text, mark) for text in others}
    counts = [parsed[text] if text in parsed else int(text) for text in texts]
    return np.array(counts, np.int64)[codes]


def _count(text: str, decimal_mark: str | None) -> int:
    if not is_number(text):
        return MISSING if is_missing(text) else TEXT if text else BLANK
    value = _value(text, decimal_mark)
    if value is None:
        return AMBIGUOUS
    return int(value) if 0 <= value <= MAX_SIZE and value == int(value) else INVALID


def count_error(line: int, cell: str, code: int) -> ValueError:
    shown = quoted(tidy(cell))
    causes = {
        BLANK: "the count is blank; write 0 if there were none",
        TEXT: f"{shown} is not a count",
        MISSING: f"{shown} is a missing value, not a count; write 0 if there were none",
        INVALID: f"{shown} is not a whole number from 0 to 2**53; raw counts are needed,"
        " not proportions or normalized values",
        AMBIGUOUS: f"{shown} has a decimal mark or a thousands separator; raw counts are needed,"
        " written without either",
    }
    return ValueError(f"line {line}: {causes[code]}")


def to_reals(cells: np.ndarray, lines: Ints, delimiter: str) -> Floats:
    """One column of finite numbers."""
    try:
        reals = cells.astype(np.float64)
        if np.isfinite(reals).all():
            return reals
    except ValueError:
        pass
    codes, texts = _distinct(cells)
    commas = any("," in text for text in texts)
    mark = _decimal_mark(texts) or ("." if delimiter == "," or not commas else None)
    reals = np.empty(len(texts))
    for code, text in enumerate(texts):
        value = _value(text, mark) if is_number(text) else Decimal("nan")
        if value is None or not np.isfinite(float(value)):
            doubt = "could hold a decimal mark or a thousands separator; save it without commas"
            cause = doubt if value is None else "is missing or not a finite number"
            raise ValueError(f"line {lines[np.argmax(codes == code)]}: {quoted(text)} {cause}")
        reals[code] = value
    return reals[codes]
