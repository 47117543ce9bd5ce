"""The sizes past which sampling is refused."""

from ssp.support.errors import InfeasibleError

MAX_LABELS = 4 * 10**9
MAX_SPECIES = 3 * 10**8
MAX_BIRTHS = 2 * 10**10
MAX_SCANNED = 2 * 10**8


def check_labels(n: int, lighter: str) -> None:
    if n > MAX_LABELS:
        raise InfeasibleError(
            f"{n:,} draws are more than the {MAX_LABELS:,} that one array may hold; use {lighter}"
        )


def check_scanned(draws: int) -> None:
    if draws > MAX_SCANNED:
        raise InfeasibleError(
            f"this prior decides its draws one by one, so a call makes at most {MAX_SCANNED:,},"
            f" not {draws:,}; num_species(n) gives the law of the number of species"
        )


def check_species(k: float) -> None:
    if k > MAX_SPECIES:
        raise InfeasibleError(
            f"about {k:.3g} species are more than the {MAX_SPECIES:,} that may be held in memory;"
            " num_species(n) and posterior(data).new_species(m) give their number"
        )
