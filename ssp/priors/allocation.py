"""The compiled urn as an `Engine`, and the state in which it is stored."""

from typing import Any

import numpy as np

from ssp.support.arrays import Labels
from ssp.support.limits import MAX_URN_SPECIES
from ssp.support.parallel import Tick, checkpoint
from ssp_core.priors.urn import Allocator

CHUNK = 1 << 21  # draws between ticks
_STATE_VERSION = 2
_SPECIES_PER_DRAW = 8  # with more than this, labels cost less than a binomial for each species


def check_species(k: float) -> None:
    way_out = "num_species(n) and posterior(data).new_species(m) give their number"
    MAX_URN_SPECIES.check(k, f"each would be held in memory, but {way_out}")


def fill_labels(urn: Allocator, labels: Labels, tick: Tick, keep_counts: bool) -> None:
    for start in range(0, labels.size, CHUNK):
        chunk = labels[start : start + CHUNK]
        urn.draw_into(chunk, keep_counts)
        check_species(urn.k)
        tick(chunk.size)


class CompiledEngine(Allocator):
    """A subclass adds `prob` and `check_draws`. docs/architecture.md describes the stored state."""

    def __init__(self, prior: Any, **urn: Any) -> None:
        super().__init__(**urn, tick=checkpoint)
        self._prior = prior

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _STATE_VERSION, "prior": self._prior, **self.state()}

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):  # version 1
            names = "births", "stream", "discount", "counts", "odds"
            state = {"prior": state[0], **dict(zip(names, state[1], strict=True))}
        elif (version := state.pop("version")) != _STATE_VERSION:
            raise ValueError(f"this urn is stored in version {version}; upgrade species-sampling")
        CompiledEngine.__init__(self, **state)

    def fill(self, labels: Labels, tick: Tick) -> None:
        fill_labels(self, labels, tick, keep_counts=True)

    def advance(self, m: int, tick: Tick) -> None:
        if self.k > _SPECIES_PER_DRAW * m:
            self.fill(np.empty(m, np.int32), tick)
        else:
            self.skip(m, check_species, tick)
