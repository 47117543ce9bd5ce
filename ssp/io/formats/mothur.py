"""mothur's shared file: a row for each clustering level and sample, a column for each OTU."""

import re

import numpy as np

from ssp.io.cells import BLANK
from ssp.io.layouts import Reading
from ssp.io.matrices import Matrix, read_matrix
from ssp.io.options import Options, option
from ssp.io.table import Table
from ssp.support.text import listed


def read(table: Table, options: Options) -> Reading | None:
    """The rows of one level. Levels hold the same reads, so they are never added."""
    signed = re.match(r"label\tgroup\tnum[^\t]*\t", "\t".join(table.names[:4]), re.IGNORECASE)
    if not signed or options.label_column is not None or options.count_column is not None:
        if options.level is not None:
            raise ValueError(f"{option('level')} is for mothur shared files, and this is not one")
        return None
    if options.format or options.samples_in == "columns":
        raise ValueError("a mothur shared file has its samples in rows, and takes no format")
    cells = table.load(range(table.width))
    level = _choose_level(list(dict.fromkeys(cells.labels(0))), options.level)
    cells = cells.rows(cells.labels(0) == level)
    otus = cells.columns(slice(3, None))
    counts = otus.parsed()
    counts[counts == BLANK] = 0  # coarser levels have fewer OTUs
    matrix = Matrix(cells.labels(1), np.array(table.names[3:], object), counts, otus)
    samples = read_matrix(table, matrix, "rows").samples
    return Reading(f"a mothur shared file at level {level}", samples)


def _choose_level(levels: list[str], wanted: str | float | None) -> str:
    chosen = [name for name in levels if wanted is None or _same_level(name, str(wanted))]
    if len(chosen) != 1:
        problem = "holds the same reads at several levels" if chosen else f"has no level {wanted!r}"
        raise ValueError(
            f"this mothur file {problem}; choose one of {listed(levels, 40)} with {option('level')}"
        )
    return chosen[0]


def _same_level(name: str, wanted: str) -> bool:
    try:
        return name == wanted or float(name) == float(wanted)
    except ValueError:
        return False
