from ssp_core._types import Labels, Tick
from ssp_core.births import Births
from ssp_core.variates import Stream

def fill_by_copying(
    births: Births, stream: Stream, discount: float, labels: Labels, tick: Tick
) -> None: ...
