"""Where a table starts, and whether its first row names the columns."""

import re
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from ssp.data.files.cells import is_missing, is_number, mostly_numbers
from ssp.data.files.dialect import is_comment
from ssp.data.files.options import Options, option, quoted
from ssp.data.files.words import is_familiar, names_labels

Row = list[str]

_JUDGED = 40  # columns
_LONGEST_PREAMBLE = 12  # rows


@dataclass(frozen=True)
class Start:
    """The data begin at `row`, under `names`; `titles` are the rows of text passed over."""

    row: int
    names: Row | None
    titles: list[Row]


def trimmed(row: Row) -> Row:
    """Without blank cells at the end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def find_start(rows: list[Row], options: Options) -> Start:
    """`rows` are the first of a file, trimmed."""
    filled = [row for row in rows if row and not is_comment(row[0])]
    body = filled[len(filled) // 2 :]
    columns = zip_longest(*(row[:_JUDGED] for row in body), fillvalue="")
    numeric = [mostly_numbers(column) for column in columns]
    width = sorted(map(len, body))[len(body) // 2] if body else 0
    first = _after_preamble(rows, numeric, options)
    while first < len(rows) and _is_title(rows[first], rows[first + 1 :], numeric, width):
        first += 1
    if first == len(rows):
        raise ValueError("the file holds no data")
    titles = [row for row in rows[:first] if row and not row[0].startswith(("#", "```", "sep="))]
    names, below = rows[first], [row for row in rows[first + 1 :] if row]
    if _lacks_corner(names, below, numeric) and options.header is not False:
        return Start(first + 1, ["", *names], titles)
    header = (
        _is_header(names, below, numeric, options) if options.header is None else options.header
    )
    return Start(first + 1, names, titles) if header else Start(first, None, titles)


def _text_over_numbers(row: Row, numeric: list[bool]) -> bool:
    """A mistyped number, such as 12x, is no sign of a header."""
    cells = [cell for cell, number in zip(row, numeric, strict=False) if number and cell]
    words = [cell for cell in cells if not (is_number(cell) or is_missing(cell))]
    if len(cells) > 1 and len(words) == len(cells):
        return True
    return any(not re.match(r"[-+<>~]?\d", word) for word in words)


def _after_preamble(rows: list[Row], numeric: list[bool], options: Options) -> int:
    """The row of an evident header that a blank row sets off from notes above it, or else 0."""
    for i, (above, row) in enumerate(pairwise(rows[:_LONGEST_PREAMBLE]), 1):
        if above or not row or row in rows[:i] or any(map(is_number, row)):
            continue
        if any(
            is_familiar(cell)
            for earlier in rows[:i]
            if len(earlier) == len(row)
            for cell in earlier
        ):
            continue
        asked = options.named & {cell.casefold() for cell in row}
        unfamiliar = sum(numeric) > 1 or numeric == [True]
        if asked or any(map(is_familiar, row)) or (unfamiliar and _text_over_numbers(row, numeric)):
            return i
    return 0


def _is_title(row: Row, below: list[Row], numeric: list[bool], width: int) -> bool:
    if not row:
        return True
    if row[0].startswith("#") and not is_number(row[-1]):
        # The last comment may be the header, and a list of labels may begin with a hashtag.
        following = next(filter(None, below), [""])
        if width == 1:
            return is_comment(row[0]) or numeric[0]
        hashed = following[0].startswith("#") and not is_number(following[-1])
        last = not hashed and not _text_over_numbers(following, numeric)
        return not (last and len(row) >= width and (any(numeric) or not is_comment(row[0])))
    if len(row) == 1 or re.match("sep=", row[0]):
        return is_comment(row[0]) or (width > 1 and not is_number(row[0]))
    return False


def _lacks_corner(row: Row, below: list[Row], numeric: list[bool]) -> bool:
    """R's write.table leaves the column of row names out of the header."""
    if not below or any(len(other) != len(row) + 1 for other in below) or not row[0]:
        return False
    distinct = len({other[0] for other in below}) == len(below)
    numbered = below[0][0] == "1"
    return (
        distinct
        and (numbered or numeric[-1])
        and not is_number(row[-1])
        and not any(is_number(cell) for cell in row)
    )


def _is_header(row: Row, below: list[Row], numeric: list[bool], options: Options) -> bool:
    if options.named & {cell.casefold() for cell in row if not cell.isdecimal()}:
        return True
    if _text_over_numbers(row, numeric) or (len(row) > 1 and not row[0]):
        return True
    if not any(map(is_number, row[:_JUDGED])):
        recurs = any(other[0] == row[0] for other in below)
        if any(map(is_familiar, row)) and not recurs:
            return True
        return len(row) > 1 and not any(numeric) and not (recurs or options.label_column)
    if is_number(row[0]):
        return False
    if names_labels(row[0]) and len(row) > 2:
        return True
    if names_labels(row[0]) or _could_be_names(row[1:]):
        raise ValueError(
            f"the row {quoted(' '.join(row))} could be data or the names of the columns;"
            f" pass {option('header', True)} or {option('header', False)}"
        )
    return False


def _could_be_names(cells: Row) -> bool:
    """Years, or the numbers of plots, over the columns of a table."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 16 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if len(set(numbers)) < len(numbers) or 0 in numbers:
        return False
    years = all(1800 < number < 2200 for number in numbers)
    return years or len(numbers) >= 10 or (len(numbers) >= 3 and numbers == sorted(numbers))
