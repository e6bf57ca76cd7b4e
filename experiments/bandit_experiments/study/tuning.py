"""`Tuned`: an entry that stands for the best of its candidates."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

from bandit_experiments.study.description import describe
from bandit_experiments.study.experiment import MAX_RUNS
from bandit_experiments.study.grids import MAX_GRID, labels_of
from bandit_experiments.study.sweeps import sweeps
from gym_bandits.core.settings import Number, checks_of

TUNING_RUNS = 128

Edges = Mapping[str, Mapping[str, str]]  # {tuned entry: {setting: "lower" or "upper"}}


class Tuned:
    """The candidate with the lowest mean regret on `runs` runs that share no seed with the scored ones.

    `candidates` is a dict of names and agents, such as a `grid`, or a list of agents. The first wins a tie.

    >>> from bandit_agents import EpsilonGreedy
    >>> from bandit_experiments import grid, run
    >>> agents = {"ε-greedy": Tuned(grid(EpsilonGreedy, epsilon=[0.1, 0.9]))}
    >>> run("Bandit10-Stationary-v0", agents, runs=10).chosen
    {'ε-greedy': 'EpsilonGreedy(epsilon=0.1)'}
    """

    def __init__(self, candidates: Mapping[str, Any] | Sequence[Any], runs: int = TUNING_RUNS) -> None:
        if not isinstance(candidates, Mapping | list | tuple):
            raise TypeError(f"Tuned needs a dict or a list of agents, got {type(candidates).__name__}")
        Number(1, MAX_GRID, whole=True)("the number of candidates", len(candidates))
        self.runs: int = Number(1, MAX_RUNS, whole=True)("runs", runs)
        if not isinstance(candidates, Mapping):
            candidates = dict(zip(labels_of(candidates), candidates, strict=True))
        self.candidates = dict(candidates)

    def __repr__(self) -> str:
        return f"Tuned({len(self.candidates):,} candidates, runs={self.runs})"


def edges_of(tuned: Tuned, winner: str) -> dict[str, str]:
    """The settings in which no candidate lies beyond the winner, though one could, and at which end.

    >>> from bandit_agents import UCB
    >>> edges_of(Tuned({"timid": UCB(c=1), "bold": UCB(c=2)}), "bold")
    {'c': 'upper'}
    """
    edges = {}
    for setting, values, _ in sweeps(describe(tuned.candidates)):
        for edge, end, direction in ("lower", min(values.values()), -1), ("upper", max(values.values()), 1):
            if values.get(winner) == end and _can_pass(tuned.candidates[winner], setting, end, direction):
                edges[setting] = edge
    return edges


def _can_pass(owner: object, setting: str, value: float, direction: int) -> bool:
    """Whether the setting's own check allows the next number in that direction, or the next whole one."""
    *parts, name = setting.split(".")
    for part in parts:
        owner = getattr(owner, part, None)
    if name not in checks_of(owner):
        return True
    for beyond in math.nextafter(value, direction * math.inf), value + direction:
        with contextlib.suppress(TypeError, ValueError):
            checks_of(owner)[name](name, beyond)
            return True
    return False


def edge_note(entry: str, setting: str, edge: str, where: str = "") -> str:
    """What a reader is told of a winner at an edge."""
    advice = "smaller" if edge == "lower" else "larger"
    return f"{entry} was tuned to the {edge} edge of its grid for {setting}{where}: try {advice} values."


def trial_name(entry: str, candidate: str) -> str:
    """A candidate's name among all that play."""
    return f"{candidate}, a candidate for {entry}"
