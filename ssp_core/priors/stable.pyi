from ssp_core._types import Floats
from ssp_core.variates import Stream

def log_tilted_stable(stream: Stream, s: float, tilts: Floats) -> Floats: ...
