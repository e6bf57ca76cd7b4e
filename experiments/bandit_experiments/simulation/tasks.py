"""The work, cut into tasks that can run anywhere and in any order."""

import copy
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from bandit_agents import Policy, schedules
from bandit_experiments.measures.tally import Merger, Tally, only_regrets
from bandit_experiments.simulation import compiled_loop, gym_loop, learner_loop
from bandit_experiments.study.experiment import Experiment, run_seeds
from bandit_experiments.study.learner import Learner
from bandit_experiments.study.player import Actor, Player
from gym_bandits.compiler.primitives import LANES
from gym_bandits.methods.binding import is_compiled
from gym_bandits.problems.bandits import Bandits
from gym_bandits.problems.custom import Custom

MOST_AGENTS, MOST_ARMS = 16, 160_000  # of all the agents that share their bandits
MOST_PARTS = 64  # that an agent's runs are cut into, unless there are more workers
FEWEST_RUNS = 100  # that are worth a worker of their own
FEWEST_VALUES = 16_000  # runs × arms from which a Python step gains from threads
BATCH_STEPS, PART_STEPS = 50_000, 1_000_000  # runs × steps that are worth setting up a batch, and a part


@dataclass(frozen=True)
class Task:
    """Some consecutive runs of some agents."""

    experiment: Experiment
    agents: Mapping[str, Player]
    runs: range
    compiled: bool
    batch_runs: int  # the most that are played at once
    tuning: bool = False  # then only each run's regret counts
    case: str = ""  # its name in a suite

    @property
    def agent_steps(self) -> int:
        return len(self.agents) * len(self.runs) * self.experiment.steps

    @property
    def frees_the_gil(self) -> bool:
        """Whether kernels take most of the time. If Python does, threads get in each other's way."""
        large = len(self.runs) * self.experiment.n_arms >= FEWEST_VALUES
        return large or not _python_steps(self.experiment, self.compiled)

    @property
    def has_users_code(self) -> bool:
        """Whether it runs Python that is not ours. Schedules do not count: agents call them one at a time."""
        return has_users_code(self.experiment, self.agents.values())

    @property
    def has_users_schedule(self) -> bool:
        return any(map(_has_users_schedule, self.agents.values()))

    def play(self, tick: Callable[[int], None] = lambda agent_steps: None) -> dict[str, Tally]:
        """Calls `tick` often, with the agent-steps taken since the last call."""
        mergers = {name: Merger() for name in self.agents}

        def keep(tallies: list[Tally]) -> None:
            for merger, tally in zip(mergers.values(), tallies, strict=True):
                merger.add(tally)

        try:
            firsts = range(0, len(self.runs), self.batch_runs)
            batches = (self.runs[first : first + self.batch_runs] for first in firsts)
            for size, of_one_size in itertools.groupby(batches, len):
                self._play_batches(of_one_size, size, tick, keep)
        except Exception as error:
            if self.case:
                error.add_note(f"in the case {self.case!r}")
            raise
        totals = {name: merger.total() for name, merger in mergers.items()}
        return {name: only_regrets(each) for name, each in totals.items()} if self.tuning else totals

    def _play_batches(
        self,
        batches: Iterable[range],
        size: int,
        tick: Callable[[int], None],
        keep: Callable[[list[Tally]], None],
    ) -> None:
        """Gives `keep` each agent's tally for one batch after another."""
        experiment, agents = self.experiment, list(self.agents.values())
        all_seeds = (run_seeds(experiment.seed, runs) for runs in batches)
        if isinstance(agents[0], Learner):
            [name] = self.agents
            for seed in itertools.chain.from_iterable(all_seeds):
                keep([learner_loop.play(experiment, name, agents[0], int(seed), tick)])
        elif self.compiled and experiment.problem:
            # To reset a copy is far quicker than to link a new one, but a schedule may have a memory.
            bandits = Bandits(experiment.problem, size, best_arms=False)
            copies: list[Policy] = []
            for seeds in all_seeds:
                if not copies or self.has_users_schedule:
                    copies = [copy.deepcopy(agent) for agent in cast(list[Policy], agents)]
                keep(compiled_loop.play(experiment, bandits, copies, seeds, tick, self.tuning))
        else:
            for seeds in all_seeds:
                keep(gym_loop.play(experiment, cast(list[Actor], agents), seeds.tolist(), tick, self.tuning))


def _has_users_schedule(agent: Player) -> bool:
    settings = getattr(agent, "__dict__", {}).values()
    return any(callable(value) and type(value).__module__ != schedules.__name__ for value in settings)


def has_users_code(experiment: Experiment, agents: Iterable[Player]) -> bool:
    reasons = (compiled_loop.why_not_compiled(experiment, agent) for agent in agents)
    return is_users_env(experiment) or any(reasons)


def is_users_env(experiment: Experiment) -> bool:
    """Whether the environment runs Python that is not ours: its own, a wrapper's, a drift's or a walk's."""
    problem = experiment.problem
    return not experiment.native or isinstance(problem, Custom) or not is_compiled(problem)


def _python_steps(experiment: Experiment, compiled: bool) -> bool:
    """Whether Python runs at every step: on the standard loop, or for a user's drift."""
    return not compiled or isinstance(experiment.problem, Custom)


def _batch_runs(experiment: Experiment, compiled: bool) -> int:
    """Kernels want a batch that stays in cache; Python wants many runs to each of its calls."""
    most, values = (4096, 256_000) if _python_steps(experiment, compiled) else (128, 128_000)
    most = min(max(most, BATCH_STEPS // experiment.steps), 4096)  # short runs are mostly setting up
    return min(most, max(LANES, values // experiment.n_arms))


def _even_batch_runs(experiment: Experiment, compiled: bool, runs: int) -> int:
    """The size nearest to the best that cuts `runs` about evenly."""
    batches = max(1, round(runs / _batch_runs(experiment, compiled)))
    return min(runs, math.ceil(runs / batches / LANES) * LANES)


def plan(
    experiment: Experiment,
    agents: Mapping[str, Player],
    compiled: Mapping[str, bool],
    missing: Mapping[str, Sequence[range]],
    workers: int,
    tuning: bool = False,
) -> list[Task]:
    """Tasks for each agent's `missing` runs, early ones first. Agents with the same runs share bandits."""
    parts = {kind: _parts(experiment, kind, workers) for kind in (True, False)}
    small_parts = _cut(range(experiment.runs), MOST_PARTS, multiple=1)  # a learner gains nothing from a batch
    sharing = defaultdict(list)
    for name, gaps in missing.items():
        agent = agents[name]
        own_parts = small_parts if isinstance(agent, Learner) else parts[compiled[name]]
        # Users' Python on the standard loop plays by itself, so that its calls keep their order.
        alone = not compiled[name] and (has_users_code(experiment, [agent]) or _has_users_schedule(agent))
        for part, gap in itertools.product(own_parts, gaps):
            if runs := range(max(part.start, gap.start), min(part.stop, gap.stop)):
                sharing[runs, compiled[name], alone].append(name)
    tasks, together = [], min(MOST_AGENTS, max(1, MOST_ARMS // experiment.n_arms))
    for (runs, on_compiled_loop, alone), names in sharing.items():
        threads = workers if on_compiled_loop or len(runs) * experiment.n_arms >= FEWEST_VALUES else 1
        groups = max(math.ceil(len(names) / together), math.ceil(threads / len(sharing)))
        groups = len(names) if alone else min(groups, len(names))
        batch_runs = _even_batch_runs(experiment, on_compiled_loop, len(runs))
        for group in range(groups):
            members = {name: agents[name] for name in names[group::groups]}
            tasks.append(Task(experiment, members, runs, on_compiled_loop, batch_runs, tuning))
    return sorted(tasks, key=lambda task: task.runs.start)


def _parts(experiment: Experiment, compiled: bool, workers: int) -> list[range]:
    parts = min(math.ceil(experiment.runs / _batch_runs(experiment, compiled)), MOST_PARTS)
    if not _python_steps(experiment, compiled):  # a whole number of parts for each worker
        parts = min(parts, math.ceil(experiment.runs * experiment.steps / PART_STEPS))
        parts = max(parts, min(math.ceil(parts / workers) * workers, experiment.runs // FEWEST_RUNS))
    return _cut(range(experiment.runs), parts)


def _cut(runs: range, pieces: int, multiple: int = LANES) -> list[range]:
    """Pieces of nearly one size, cut at multiples of `multiple`."""
    edges = {round(piece * len(runs) / pieces / multiple) * multiple for piece in range(pieces)}
    return [runs[start:stop] for start, stop in itertools.pairwise(sorted(edges | {len(runs)}))]
