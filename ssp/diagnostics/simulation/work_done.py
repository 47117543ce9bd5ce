"""The work that a simulation has done so far."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ssp.diagnostics.simulation.measure import Measurements
from ssp.diagnostics.simulation.plan import Plan, Task
from ssp.support.arrays import Mask


@dataclass(eq=False)
class WorkDone:
    """`results` hold for the replicates that are `done`; `streams` are those under way."""

    plan: Plan
    seed: NDArray[np.uint64]
    results: Measurements
    done: Mask
    streams: dict[int, Task] = field(default_factory=dict)

    @classmethod
    def blank(cls, plan: Plan, seed: NDArray[np.uint64]) -> Self:
        shape = len(plan.models), plan.replicates, plan.sizes.size, plan.outcomes.grid.size
        return cls(plan, seed, Measurements.blank(*shape), np.zeros(plan.replicates, bool))

    def pending(self) -> list[Task]:
        return [
            self.streams.get(task.first, task)
            for task in self.plan.tasks(self.seed)
            if not self.done[task.first : task.first + len(task.states)].all()
        ]

    def draws(self) -> int:
        under_way = sum(task.drawn for task in self.streams.values())
        return int(self.done.sum()) * self.plan.n + under_way

    def enter(self, task: Task, outcome: Task | Measurements) -> int:
        """Record what became of a task, and return how many draws that took."""
        if isinstance(outcome, Task):
            self.streams[task.first] = outcome
            return outcome.drawn - task.drawn
        rows = slice(task.first, task.first + len(task.states))
        self.results.curves[:, :, rows], self.results.cdfs[:, rows] = outcome
        self.done[rows] = True
        self.streams.pop(task.first, None)
        return len(task.states) * (self.plan.n - task.drawn)
