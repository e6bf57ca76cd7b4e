"""All that a study may name. It is found, not listed: in our packages, and in the user's imported files."""

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym

import bandit_agents
from bandit_experiments.study.description import Kind
from gym_bandits.envs.names import resolve
from gym_bandits.registry import BUILT_IN, ENTRY_POINT

REQUIRED = inspect.Parameter.empty
COUNTS = "n", "t"  # a function is a schedule if its first parameter has one of these names


@dataclasses.dataclass
class Catalogue:
    ids: list[str] = dataclasses.field(default_factory=list)
    agents: dict[str, Any] = dataclasses.field(default_factory=dict)
    schedules: dict[str, Any] = dataclasses.field(default_factory=dict)
    parts: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def built_in(cls) -> "Catalogue":
        catalogue = cls(list(BUILT_IN))
        catalogue.add(filter(dataclasses.is_dataclass, vars(bandit_agents).values()))
        # A part with no settings is a helper inside some agent.
        catalogue.parts = {name: kind for name, kind in catalogue.parts.items() if settings_of(kind)}
        return catalogue

    @property
    def pieces(self) -> dict[str, Any]:
        """What an agent's setting may be, besides a plain value."""
        return self.schedules | self.parts

    def add(self, things: Iterable[Any]) -> None:
        """Take the agents, schedules and parts among `things`."""
        for thing in things:
            if (group := self._group_of(thing)) is not None:
                if (self.agents | self.pieces).get(thing.__name__, thing) is not thing:
                    raise ValueError(f"the name {thing.__name__} is taken, so give yours another")
                group[thing.__name__] = thing

    def _group_of(self, thing: object) -> dict[str, Any] | None:
        if inspect.isfunction(thing):
            first = next(iter(inspect.signature(thing).parameters), None)
            return self.schedules if first in COUNTS and thing.__name__.isidentifier() else None
        if not inspect.isclass(thing) or inspect.isabstract(thing):
            return None
        if all(hasattr(thing, method) for method in ("reset", "act", "update")):
            return self.agents
        if issubclass(thing, bandit_agents.Part):
            return self.parts
        return self.schedules if "__call__" in dir(thing) else None


def settings_of(kind: Kind) -> dict[str, Any]:
    """Each setting's default, or `REQUIRED`, in the order of the constructor."""
    parameters = list(inspect.signature(kind).parameters.values())[inspect.isfunction(kind) :]
    settings = {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if field.name in settings and field.default_factory is not dataclasses.MISSING:
            settings[field.name] = field.default_factory()
    if inspect.isclass(kind) and any(p.kind is p.VAR_KEYWORD for p in parameters):  # they go to its parent
        settings |= {name: it for name, it in settings_of(kind.__mro__[1]).items() if name not in settings}
    return settings


def problem_kind(env_id: str) -> Any:
    """The class whose fields are an id's keywords, or None for an environment of the user's own."""
    spec = gym.spec(env_id)
    problem = spec.kwargs["problem"] if spec.entry_point == ENTRY_POINT else None
    return resolve(problem)


def problem_of(env_id: str, keywords: Mapping[str, Any]) -> Any:
    registered = {name: value for name, value in gym.spec(env_id).kwargs.items() if name != "problem"}
    return problem_kind(env_id)(**registered | dict(keywords))


def keywords_of(env_id: str) -> dict[str, Any]:
    """An id's keywords, with their defaults."""
    if problem_kind(env_id) is None:
        return dict(gym.spec(env_id).kwargs)
    problem = problem_of(env_id, {})
    return {field.name: getattr(problem, field.name) for field in dataclasses.fields(problem) if field.init}
