"""From whatever the user names to its table."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssp.io.delimited import DelimitedTable
from ssp.io.formats import BY_SIGNATURE
from ssp.io.options import Options
from ssp.io.source import Source, decoded, open_bytes
from ssp.io.table import Table


@contextmanager
def open_table(source: Source | Table, options: Options) -> Iterator[Table]:
    if isinstance(source, Table):
        yield source
        return
    with open_bytes(source, options.encoding) as data:
        for open_format in BY_SIGNATURE:
            if (table := open_format(data, options)) is not None:
                yield table
                return
        with decoded(data, options.encoding) as text:
            yield DelimitedTable(text, options)
