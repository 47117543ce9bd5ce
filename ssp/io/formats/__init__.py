"""Formats that announce themselves, a file each. Every function gives None for other formats."""

from ssp.io.formats import mothur, workbook

#: `open_table(data, options)` knows a format by its first bytes, and gives a `Table`.
BY_SIGNATURE = (workbook.open_table,)
#: `read(table, options)` knows a format by the names of its columns, and gives a `Reading`.
BY_HEADER = (mothur.read,)
