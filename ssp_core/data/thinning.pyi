from ssp_core._types import Ints, Tick
from ssp_core.variates import Stream

def thin(
    stream: Stream, counts: Ints, species: Ints, odds: float, tick: Tick
) -> tuple[Ints, Ints]: ...
