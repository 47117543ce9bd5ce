"""From whatever the user names to its table. Formats that announce themselves have a file each."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssp.io.delimited import DelimitedTable
from ssp.io.formats import mothur, workbook
from ssp.io.options import Options
from ssp.io.source import Source, decoded, open_bytes
from ssp.io.table import Table

#: `open_table(data, options)` knows a format by its first bytes, and gives a `Table` or None.
BY_SIGNATURE = (workbook.open_table,)
#: `read(table, options)` knows a format by the names of its columns, and gives a `Reading` or None.
BY_HEADER = (mothur.read,)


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
