"""Text for people: numbers, aligned tables, and users' strings made harmless."""

import textwrap
from collections.abc import Iterable, Sequence
from numbers import Integral


def printable(text: object) -> str:
    """Spell out control characters, so that a label cannot drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def show(value: object) -> str:
    """One cell of a report."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return printable(value)


def table(rows: Iterable[Sequence[object]], align: str = "<>") -> str:
    """Indented columns. `align` has a mark for each; its last serves the rest."""
    cells = [[show(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    marks = align.ljust(len(widths), align[-1])
    lines = (
        "  ".join(f"{cell:{marks[i]}{widths[i]}}" for i, cell in enumerate(row)) for row in cells
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def paragraph(text: str) -> str:
    """Prose wrapped for a terminal."""
    return textwrap.fill(printable(text), width=88, break_on_hyphens=False)


def sections(*parts: str) -> str:
    """The parts of a report that are not empty, a blank line apart."""
    return "\n\n".join(filter(None, parts))


def quoted(text: str) -> str:
    """A user's text for a message: short, and with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: list[str], most: int = 16) -> str:
    """The first few names, quoted."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest
