"""The memory that a study takes, and how its tasks are cut down to fit. No run's numbers change with that."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bandit_experiments.measures.metrics import checkpoints
from bandit_experiments.measures.tally import shapes
from bandit_experiments.simulation.tasks import Task
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.player import Player
from gym_bandits.compiler.primitives import LANES
from gym_bandits.methods.memory import all_memory

VALUE_BYTES = 48  # for a true value: itself, its random numbers, and its copies in `info`
ENV_BYTES, TASK_BYTES = 100_000, 5_000_000  # what any environment holds, and any task
ARM_BYTES = 32  # a guess for an agent with no `bytes_per_run`


class Budget:
    """Making one refuses a study that would not fit in `free` bytes even one run at a time.

    `agents` are all that may play, and `kept` is the size of all results, if they are not just theirs.
    """

    def __init__(
        self, experiment: Experiment, agents: Mapping[str, Player], free: int, kept: int | None = None
    ) -> None:
        self._experiment, self._env = experiment, _env_bytes(experiment)
        finals, *curves = (8 * math.prod(shape) for shape in shapes(1, experiment.steps))
        self._curves = sum(curves)
        self._bytes_by_id = {id(agent): _agent_bytes(experiment, agent) for agent in agents.values()}
        self._recorder = finals + 8 * (7 + checkpoints(experiment.steps).size)  # at most a window for each

        results = results_bytes(experiment, len(agents)) if kept is None else kept
        results += 2 * experiment.runs * finals + self._curves  # joining parts takes copies
        name = max(agents, key=lambda name: self._held(agents[name]))
        self._hungriest = agents[name]
        playing = self._task_bytes([self._hungriest], experiment.runs, 1, experiment.runs)
        if results + playing > free:
            what = "the results" if results > self._held(self._hungriest) else f"a single run of {name!r}"
            raise ValueError(
                f"{what} would need {_size(results + playing)} of memory, and {_size(free)} is free: "
                "use fewer agents, steps or runs, or smaller agents"
            )
        self._spare = (free - results) // 2  # sizes are estimates, and other programs need room too

    def most_workers(self) -> int:
        """How many have room for a small batch of any agent."""
        runs = self._experiment.runs
        return max(1, self._spare // self._task_bytes([self._hungriest], runs, LANES, runs + 1))

    def fit(self, tasks: Sequence[Task], workers: int) -> list[Task]:
        """The same work, in tasks so small that `workers` of them fit at once."""
        return [piece for task in tasks for piece in self._cut_down(task, self._spare // workers)]

    def _held(self, agent: Player) -> int:
        return self._bytes_by_id[id(agent)] + self._recorder

    def bytes_of(self, task: Task) -> int:
        """What a task holds while it is played."""
        return self._task_bytes(
            list(task.agents.values()), len(task.runs), task.batch_runs, task.experiment.runs
        )

    def _task_bytes(self, agents: Sequence[Player], runs: int, batch_runs: int, all_runs: int) -> int:
        batch = min(batch_runs, runs) * (self._env + sum(map(self._held, agents)))
        tallies = (batch_runs < runs) + (runs < all_runs)  # beside the one that becomes the result
        return TASK_BYTES + batch + len(agents) * tallies * self._curves

    def _cut_down(self, task: Task, allowance: int) -> Iterator[Task]:
        """First fewer agents together, which costs least, and then smaller batches."""
        if self.bytes_of(task) <= allowance:
            yield task
        elif len(task.agents) > 1:
            members = list(task.agents.items())
            for half in members[::2], members[1::2]:
                yield from self._cut_down(dataclasses.replace(task, agents=dict(half)), allowance)
        elif task.batch_runs > 1:
            halved = 1 << ((task.batch_runs - 1).bit_length() - 1)  # the next power of 2 below
            yield from self._cut_down(dataclasses.replace(task, batch_runs=halved), allowance)
        else:
            yield task


def results_bytes(experiment: Experiment, n_agents: int) -> int:
    return n_agents * sum(8 * math.prod(shape) for shape in shapes(experiment.runs, experiment.steps))


def _agent_bytes(experiment: Experiment, agent: Player) -> int:
    if hasattr(agent, "bytes_per_run"):
        return int(agent.bytes_per_run(experiment.n_arms, experiment.steps))
    return ARM_BYTES * experiment.n_arms


def _env_bytes(experiment: Experiment) -> int:
    """For each run of a batch."""
    problem, sizes = experiment.problem, (experiment.n_arms, experiment.steps)
    held = VALUE_BYTES * experiment.n_arms
    if problem is None:
        return held
    remembered = sum(memory.bytes_per_run(owner, *sizes) for _, owner, memory in all_memory(problem))
    held += 2 * remembered  # a step keeps a copy, to undo a failure
    tables = sum(part.nbytes for part in vars(problem).values() if isinstance(part, np.ndarray))
    return held if experiment.native else held + tables + ENV_BYTES  # under wrappers, each run has its own


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"
