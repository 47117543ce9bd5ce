"""The work that a simulation has done so far."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ssp.diagnostics.simulation.measure import Results
from ssp.diagnostics.simulation.plan import Block, Plan


@dataclass(eq=False)
class Ledger:
    """`results` hold for the replicates that are `done`; `streams` are those under way."""

    plan: Plan
    seed: NDArray[np.uint64]
    results: Results
    done: NDArray[np.bool_]
    streams: dict[int, Block] = field(default_factory=dict)

    @classmethod
    def blank(cls, plan: Plan, seed: NDArray[np.uint64]) -> Self:
        shape = len(plan.models), plan.replicates, plan.sizes.size, plan.outcomes.grid.size
        return cls(plan, seed, Results.blank(*shape), np.zeros(plan.replicates, bool))

    def pending(self) -> list[Block]:
        return [
            self.streams.get(block.first, block)
            for block in self.plan.blocks(self.seed)
            if not self.done[block.first : block.first + len(block.states)].all()
        ]

    def draws(self) -> int:
        under_way = sum(block.drawn for block in self.streams.values())
        return int(self.done.sum()) * self.plan.n + under_way

    def enter(self, block: Block, outcome: Block | Results) -> int:
        """Record what became of a block, and return how many draws that took."""
        if isinstance(outcome, Block):
            self.streams[block.first] = outcome
            return outcome.drawn - block.drawn
        rows = slice(block.first, block.first + len(block.states))
        self.results.curves[:, :, rows], self.results.cdfs[:, rows] = outcome
        self.done[rows] = True
        self.streams.pop(block.first, None)
        return len(block.states) * (self.plan.n - block.drawn)
