"""Signs that a table could be read another way, and errors that show each way."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NoReturn, cast

import numpy as np

from ssp.data.tally import Tally
from ssp.io import words
from ssp.io.layouts import Reading
from ssp.io.matrices import INCIDENCE, load_matrix
from ssp.io.options import option
from ssp.io.table import Table
from ssp.support.text import quoted


def check_unsplit(labels: list[str]) -> None:
    """Lines that were not split into cells may still hold more than a label."""
    pairs = [re.fullmatch(r"(.+)[:=,;] ?\d+", label) for label in labels]
    if len({pair[1] for pair in pairs if pair}) >= max(len(labels) - (not pairs[0]), 2):
        problem = "may be a label and its count, which need a column each"
    elif len(labels) == 1 and len(labels[0].split()) > 2:
        problem = "is the only line, and may hold several labels"
    else:
        return
    raise ValueError(
        f"{quoted(labels[-1])} {problem}; for labels alone, pass {option('format', 'observations')}"
    )


def check_counts(table: Table, label: int, counted: int) -> None:
    """The numbers beside the labels must not be something else, such as weights."""
    name = table.names[counted]
    if words.names_counts(name):
        return
    suspect = table.has_header or table.dialect.spaced or _rises(table, counted)
    years = all(re.fullmatch(r"(1[789]|20)\d\d", row[counted]) for row in table.head)
    other = years or words.names_covariate(name) or words.names_labels(name)
    if other or table.numbers_rows(counted) or (suspect and has_repeats(table, label)):
        whole_lines = table.dialect.spaced and not table.has_header
        rows = option("format", "observations") if whole_lines else option("label_column")
        raise ValueError(
            f"{table.describe(counted)} may not hold counts; if it does, pass"
            f" {option('format', 'counts')}, and if each row is one individual, pass {rows};"
            f" {table.choices()}"
        )


def _rises(table: Table, column: int) -> bool:
    """Whether a first column goes up from row to row, as the numbers of records do."""
    cells = [row[column].zfill(20) for row in table.head]
    return column == table.used[0] and all(a < b for a, b in pairwise(cells))


def has_repeats(table: Table, column: int) -> bool:
    labels, counts, _ = table.distinct(column)
    return bool((counts[labels != ""] > 1).any())


def refuse_long(table: Table, problem: str) -> NoReturn:
    raise ValueError(
        f"{problem}; pass {option('label_column')} if each row is an individual,"
        f" {option('count_column')} if rows have counts, or {option('samples_in')} for species by"
        f" samples; {table.choices()}"
    )


def refuse_matrix(table: Table) -> NoReturn:
    matrix = load_matrix(table, None)
    if matrix.counts.min() < 0:
        error = matrix.error(*np.transpose((matrix.counts < 0).nonzero())[0])
        refuse_long(table, f"this is not a clean table of counts ({error})")
    remark = f" {INCIDENCE}" if matrix.is_incidence else ""
    n = int(matrix.counts.sum(dtype=np.float64))
    choices = (
        f"{option('samples_in', way)} gives {matrix.counts.shape[axis]:,} sample(s), pooled"
        f" n={n:,}, k={np.count_nonzero(matrix.counts.sum(axis=axis)):,}"
        for axis, way in enumerate(("rows", "columns"))
    )
    raise ValueError(f"the samples could be in rows or in columns: {'; '.join(choices)}.{remark}")


def ambiguity(problem: str, ending: str = "", **formats: Callable[[], Reading]) -> ValueError:
    """An error that shows what each format gives; or their own, if it is the same for all."""
    outcomes = []
    failures = []
    for format, read in formats.items():
        try:
            tally = cast(Tally, read().samples[""])
            outcomes.append(f"{option('format', format)} gives n={tally.n:,}, k={tally.k:,}")
        except ValueError as error:
            failures.append(str(error))
            outcomes.append(f"{option('format', format)} fails ({error})")
    if len(failures) == len(formats) and len(set(failures)) == 1:
        return ValueError(failures[0] + ending)
    return ValueError(f"{problem}: {'; '.join(outcomes)}{ending}")
