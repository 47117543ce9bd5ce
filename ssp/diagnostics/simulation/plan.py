"""A simulation cut into tasks. A task is a pure function, so running it twice does no harm."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssp.diagnostics.simulation.measure import Model, Results, measure
from ssp.diagnostics.simulation.outcomes import Outcomes
from ssp.support.arrays import Ints
from ssp.support.threads import stop_if_cancelled
from ssp_core.grouping import Groups
from ssp_core.hits import jump, stream

#: A stream goes this far in one task: under a second, which is all that a kill can lose of it.
SLICE = 2**28
# Roughly the nanoseconds of work up to which replicates share a task.
_TASK_COST = 5e7
_LEAST_TASKS = 16


class Block(NamedTuple):
    """The replicates from `first` on, each with its generator's state, after `drawn` draws."""

    first: int
    states: NDArray[np.uint64]
    drawn: int = 0
    hits: Ints | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that decides a simulation's numbers, but for the seed."""

    models: tuple[Model, ...]
    outcomes: Outcomes
    sizes: Ints
    replicates: int
    method: str

    @property
    def n(self) -> int:
        return int(self.sizes[-1])

    def blocks(self, seed: NDArray[np.uint64]) -> list[Block]:
        """The first tasks. They never depend on the workers, so neither does any rounding."""
        cost = 100 * self.sizes.size * (self.outcomes.masses.size + self.outcomes.grid.size)
        cost += 200 * int(self.outcomes.atoms_seen(self.n)) + 2 * self.n * (self.method == "stream")
        length = max(min(int(_TASK_COST / cost), self.replicates // _LEAST_TASKS), 1)
        states = np.random.PCG64(seed).random_raw((self.replicates, 4))
        return [Block(i, states[i : i + length]) for i in range(0, self.replicates, length)]


def advance(plan: Plan, block: Block) -> Block | Results:
    """The block one slice further on, or its results if that was the last."""
    outcomes, states = plan.outcomes, block.states.copy()
    shape = len(states), plan.sizes.size, outcomes.masses.size
    hits = np.zeros(shape, np.int64) if block.hits is None else block.hits.copy()
    if plan.method == "jump":
        jump(outcomes.masses, plan.sizes, states, hits, stop_if_cancelled)
    else:
        stop = min(block.drawn + SLICE, plan.n)
        stream(outcomes.masses, plan.sizes, states, hits, block.drawn, stop, stop_if_cancelled)
        if stop < plan.n:
            return Block(block.first, states, stop, hits)
    runs = outcomes.widths, outcomes.parabolas
    groups = Groups(hits, states, outcomes.cells, *runs, stop_if_cancelled)
    return measure(plan.models, outcomes, groups, plan.sizes.size)
