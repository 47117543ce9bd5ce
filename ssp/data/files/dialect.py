"""How the lines of a file split into cells, judged from its first lines."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ssp.data.files.cells import is_number, tidy
from ssp.data.files.options import DELIMITERS, Options
from ssp.data.files.words import is_familiar

_UNSPLIT = "\x1f"  # a delimiter that text does not hold
_UNIQ = re.compile(r"(?=[ \d]{6}\d \S) *\d+ ")  # a count in seven places, then one space
_JUDGED = 2000  # characters of a line


@dataclass(frozen=True)
class Dialect:
    """`rewrite` turns a line that pandas could not split into lines that it can.

    `counts_first` is true of the output of ``uniq -c``.
    """

    delimiter: str = _UNSPLIT
    quoted: bool = False
    rewrite: Callable[[str], str] | None = None
    counts_first: bool = False

    @property
    def quoting(self) -> int:
        return csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE

    @property
    def spaced(self) -> bool:
        """Whether spaces split the cells, so that a line could also be one label."""
        return self.rewrite is not None and self.delimiter == "\t"

    def rows(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, and the number of lines up to its end."""
        if self.rewrite:
            lines = "".join(map(self.rewrite, lines)).split("\n", len(lines) + _JUDGED)[:-1]
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=self.quoting,  # type: ignore[arg-type]
            skipinitialspace=True,
        )
        try:
            for row in reader:
                yield reader.line_num, [tidy(cell) for cell in row]
        except csv.Error as error:
            raise ValueError(
                f"line {reader.line_num}: a cell is too long; is a quote left open?"
            ) from error


def is_comment(line: str) -> bool:
    """Unlike a hashtag or #OTU ID; or a code fence; or Excel's note of the separator."""
    return bool(re.match(r'"?(#+(\s|$)|```|sep=.?"?\W*$)', line))


def find_dialect(lines: list[str], options: Options, known: str | None) -> Dialect:
    body = [line.strip("\n")[:_JUDGED] for line in lines if line.strip() and not is_comment(line)]
    body = [line for line in body if not line.startswith("##")] or body
    asked = DELIMITERS.get(options.delimiter or "", options.delimiter)
    delimiter = known or asked or _delimiter(body, options)
    if delimiter == "\n" or not body:
        return Dialect(quoted=_quotes_pair_up(lines))
    if _is_run(body, delimiter, options):
        return Dialect(rewrite=lambda line: _one_per_line(line, delimiter))
    if delimiter == " ":
        tallied = all(map(_UNIQ.match, body)) and any(line[0] == " " for line in body)
        return Dialect("\t", rewrite=_space_splitter(body, options), counts_first=tallied)
    return Dialect(delimiter, quoted=delimiter != "\t" or _quotes_pair_up(lines))


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return re.findall(r'"[^"\t]*"|\S+', line) if '"' in line else line.split()
    if '"' not in line or len(line) > _JUDGED:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _numbers(line: str, delimiter: str) -> list[bool]:
    """For each cell that is not blank, whether it is a number."""
    return [is_number(cell) for cell in map(tidy, _split(line, delimiter)[:40]) if cell]


def _delimiter(body: list[str], options: Options) -> str:
    if not body or options.names_any(body[:1]) or _is_one_list(body, options):
        return "\n"
    splitting = [
        delimiter
        for delimiter in "\t;,|"
        if 2 * sum(len(_split(line, delimiter)) > 1 for line in body) >= len(body)
    ]
    if splitting and splitting[0] == "\t":
        return "\t"
    if splitting:
        return max(splitting, key=lambda delimiter: _merit(body, delimiter))
    if options.names_any(_split(body[0], " ")):
        return " "
    numbers = [_numbers(line, " ") for line in body]
    counted = sum(len(row) > 1 and (row[0] or row[-1]) for row in numbers)
    if options.format == "observations" and not options.label_column:
        return " " if len(body) == 1 or all(map(all, numbers)) else "\n"
    return " " if 2 * counted >= len(body) else "\n"


def _merit(body: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines split as the last one does; then how many cells are numbers."""
    widths = [len(_split(line, delimiter)) for line in body]
    return widths.count(widths[-1]), sum(sum(_numbers(line, delimiter)) for line in body[-20:])


def _is_one_list(body: list[str], options: Options) -> bool:
    """One number a line, though some or all hold a comma or a space."""
    cells = [tidy(line) for line in body]
    if len(cells) < 2 or not all(map(is_number, cells[1:])):
        return False
    unsplit = [not re.search(r"[,\s]", cell) for cell in cells]
    return not any("\t" in cell for cell in cells) and options.one_list and any(unsplit)


def _is_run(body: list[str], delimiter: str, options: Options) -> bool:
    """A list written along one line, or wrapped over several."""
    if options.samples_in or options.format in ("counts", "histogram"):
        return False
    if options.label_column or options.count_column or options.columns or options.header:
        return False
    rows = [_numbers(line, delimiter) for line in body]
    if len(body) == 1:
        return len(rows[0]) > 1 and (
            options.format == "observations" or 2 * sum(rows[0]) > len(rows[0])
        )
    widths = [len(_split(line, delimiter)) for line in body]
    wrapped = min(widths[:-1]) > 2 and len(set(widths)) > 1
    return options.one_list and wrapped and all(map(all, rows))


def _one_per_line(line: str, delimiter: str) -> str:
    return line if is_comment(line) else "\n".join(_split(line.strip(), delimiter)) + "\n"


def _space_splitter(body: list[str], options: Options) -> Callable[[str], str]:
    """Labels may hold spaces if the only other column is a count."""
    rows = [_numbers(line, " ") for line in body]
    names = body[0].split()
    even = len(set(map(len, rows))) == 1 and not any(rows[0])
    if not (even and (options.names_any(names) or any(map(is_familiar, names)))):
        if 2 * sum(row[-1:] == [True] and sum(row) == 1 for row in rows) >= len(rows):
            return lambda line: "\t".join(line.strip().rsplit(None, 1)) + "\n"
        if 2 * sum(row[:1] == [True] and sum(row) == 1 for row in rows) >= len(rows):
            return lambda line: "\t".join(line.strip().split(None, 1)) + "\n"
    return lambda line: "\t".join(_split(line, " ")) + "\n"


def _quotes_pair_up(lines: list[str]) -> bool:
    """Whether quotes enclose cells. In a list of words, a quote is just another word."""
    text = "".join(lines)
    return '"' in text and '"' not in re.sub(
        r'(?m)(^|(?<=\t))"(?!\n)([^"\t]|"")*(?<!\n)"(?=\t|$)', "", text
    )
