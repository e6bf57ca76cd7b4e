"""The agents of an experiment, and the checks on them."""

import copy
import unicodedata
from collections.abc import Callable, Mapping

import cloudpickle

from bandit_experiments.study.learner import Learner
from bandit_experiments.study.player import Player
from bandit_experiments.study.tuning import Tuned, trial_name
from gym_bandits.core.settings import Number

MAX_AGENTS = 10_000  # candidates included

TO_COPY = (
    "make what it holds in start() or reset(), reach that through a function, or give the agent a "
    "__deepcopy__; for a network, see Predictor and Learner"
)
TO_SEND = "make what it holds in start(), reset() or a Learner's function, or give no executor"


def count_players(agents: Mapping[str, Player | Tuned]) -> int:
    if not isinstance(agents, Mapping):
        raise TypeError(f"agents must be a dict of names and agents, got {type(agents).__name__}")
    count = sum(len(agent.candidates) if isinstance(agent, Tuned) else 1 for agent in agents.values())
    return int(Number(1, MAX_AGENTS, whole=True)("the number of agents", count))


def players_of(agents: Mapping[str, Player | Tuned]) -> dict[str, Player]:
    """All that will play, checked, with candidates in place of each tuned entry."""
    count_players(agents)
    players = {}
    for name, agent in agents.items():
        check_name("an agent", name)
        if isinstance(agent, Tuned):
            for label, candidate in agent.candidates.items():
                check_name("a candidate", label)
                players[trial_name(name, label)] = candidate
        else:
            players[name] = agent
    _check_agents(players)
    return players


def copies_of(agents: Mapping[str, Player]) -> dict[str, Player]:
    return {
        name: agent if isinstance(agent, Learner) else copy.deepcopy(agent) for name, agent in agents.items()
    }


def check_can_be_sent(players: Mapping[str, Player]) -> None:
    _check_copies(players, cloudpickle.dumps, "sent to an executor", TO_SEND)


def check_name(owner: str, name: object) -> None:
    """Control characters would break a table, or drive the terminal."""
    if not isinstance(name, str) or not name or {"Cc", "Cs"} & set(map(unicodedata.category, name)):
        raise ValueError(f"{owner}'s name must be a line of text, got {name!r}")


def _check_agents(agents: Mapping[str, Player]) -> None:
    for name, agent in agents.items():
        if isinstance(agent, Mapping) and not hasattr(agent, "act"):
            raise TypeError(
                f"agent {name!r} is a dict: wrap it in Tuned(), or merge it into the agents with |"
            )
        if isinstance(agent, type):
            raise TypeError(f"agent {name!r} must be an object, not a class: write {agent.__name__}()")
        missing = [method for method in ("reset", "act", "update") if not hasattr(agent, method)]
        if missing and not isinstance(agent, Learner):
            raise TypeError(
                f"agent {name!r}, a {type(agent).__name__}, has no {missing[0]}(); "
                "see PerRun, Predictor and Learner"
            )
    copied = {name: agent for name, agent in agents.items() if not isinstance(agent, Learner)}
    _check_copies(copied, copy.deepcopy, "copied for each batch of runs", TO_COPY)


def _check_copies(
    agents: Mapping[str, Player], copier: Callable[[Player], object], how: str, way_out: str
) -> None:
    for name, agent in agents.items():
        try:
            copier(agent)
        except MemoryError:
            raise
        except Exception as error:
            raise TypeError(
                f"agent {name!r}, a {type(agent).__name__}, cannot be {how} ({error}): {way_out}"
            ) from error
