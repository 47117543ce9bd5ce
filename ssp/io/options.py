"""What the user says about a file, and how messages ask for more."""

from dataclasses import dataclass

from ssp.io.words import bare

FORMATS = ("observations", "abundances", "counts", "histogram")
ORIENTATIONS = ("rows", "columns")
DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " ", "none": "\n"}

Column = str | int


@dataclass(frozen=True)
class Options:
    """The arguments of `read`; `columns` are those of `read_measurements`."""

    format: str | None = None
    samples_in: str | None = None
    label_column: Column | None = None
    count_column: Column | None = None
    level: str | float | None = None
    pool: bool = False
    sample_column: Column | None = None
    sheet: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    encoding: str | None = None
    columns: tuple[Column, ...] | None = None

    def __post_init__(self) -> None:
        _check_choice("format", self.format, FORMATS)
        _check_choice("samples_in", self.samples_in, ORIENTATIONS)
        _check_choice("header", self.header, (True, False))
        if self.delimiter not in DELIMITERS.values():
            _check_choice("delimiter", self.delimiter, tuple(DELIMITERS))
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"encoding must be one that Python knows, such as 'cp1252', got {self.encoding!r}"
            ) from None
        if self.samples_in and (self.format or self.count_column or self.sample_column):
            raise ValueError(
                f"{option('samples_in')} is for a table of species by samples, so it takes no"
                " format, count column or sample column"
            )
        if self.format == "observations" and self.count_column is not None:
            raise ValueError(f"observations have no counts; drop {option('count_column')}")

    def names_any(self, cells: list[str]) -> bool:
        """Whether one of these cells is a column that was asked for by name."""
        asked = (self.label_column, self.count_column, self.sample_column, *(self.columns or ()))
        names = {bare(name) for name in asked if isinstance(name, str) and not name.isdecimal()}
        return bool(names) and any(bare(cell) in names for cell in cells)

    @property
    def one_list(self) -> bool:
        """Whether the file is expected to be one list of values."""
        return self.format in ("observations", "abundances") or self.columns == ()


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value is not None and value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def option(name: str, value: object = ...) -> str:
    """An option as the command spells it, then as Python does."""
    flag = f"--{name.replace('_', '-')}"
    if value is ...:
        return f"{flag} ({name}=)"
    typed = {True: "yes", False: "no"}[value] if isinstance(value, bool) else value
    return f"{flag} {typed} ({name}={value!r})"
