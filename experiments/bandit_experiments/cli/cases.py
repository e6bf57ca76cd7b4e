"""A study's problems: its top level or its `[[cases]]`, each of which may sweep."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bandit_experiments.cli.catalogue import Catalogue, problem_kind, problem_of
from bandit_experiments.cli.names import find, with_keys, within
from bandit_experiments.study.case import Case
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.grids import NEVER_SWEPT, grid
from gym_bandits.core.settings import checks_of

KEYS = "name", "env", "steps", "env_kwargs"


@dataclasses.dataclass
class Family:
    """One problem, or with lists among its settings a grid of them."""

    name: str | None
    env_id: str
    settings: dict[str, Any]  # the environment's keywords, and `steps`
    own: tuple[str, ...]  # the settings that it does not inherit
    maybe_per_arm: list[Any] | None  # a bare list for reward_std

    @classmethod
    def of(cls, top: Mapping[str, Any], case: object, catalogue: Catalogue, folder: Path) -> "Family":
        """`case` over the study's top level. A table's path is relative to `folder`."""
        case = with_keys("key", case, KEYS)
        given = {**top, **case}
        if not isinstance(name := case.get("name"), str | None) or name == "":
            raise ValueError(f"name must be text in quotes, got {name!r}")
        if "env" not in given:
            raise ValueError(f"needs a key 'env'. Allowed: {', '.join(catalogue.ids)}")
        with within("env"):
            env_id = find_id(given["env"], catalogue)
        with within("env_kwargs"):
            inherited, own = (_spelt(env_id, table.get("env_kwargs", {})) for table in (top, case))
            keywords = inherited | own
            settings = {key: _setting(key, value, folder) for key, value in keywords.items()}
        if "steps" in given:
            settings["steps"] = _setting("steps", given["steps"], folder)
        stds = keywords.get("reward_std")
        bare = isinstance(stds, list) and len(stds) > 1 and not any(isinstance(std, list) for std in stds)
        return cls(name, env_id, settings, (*own, *{"steps"} & {*case}), stds if bare else None)

    @property
    def sweeps(self) -> dict[str, list[Any]]:
        return {
            key: it for key, it in self.settings.items() if isinstance(it, list) and key not in NEVER_SWEPT
        }

    @property
    def size(self) -> int:
        return math.prod(map(len, self.sweeps.values()))

    def cases(self, among_others: bool) -> dict[str, Case]:
        """By name. Among others, a family with no name is called after its id and its own settings."""
        cases = grid(Case, self.env_id, **self.settings)
        with within("env_kwargs"):
            for case in cases.values():
                self._check(case.env_kwargs)
        if self.name is None and not among_others:
            return cases
        name = self.name or " ".join([self.env_id, *self._fixed()])
        return {f"{name} ({point})" if self.sweeps else name: case for point, case in cases.items()}

    def _fixed(self) -> list[str]:
        fixed = {key: self.settings[key] for key in self.own if key not in self.sweeps}
        return [f"{key}={it.name if isinstance(it, Path) else it}" for key, it in fixed.items()]

    def _check(self, keywords: Mapping[str, Any]) -> None:
        stds = self.maybe_per_arm
        if problem_kind(self.env_id) is None or (isinstance(keywords.get("table"), Path) and not stds):
            return  # the job checks these, and a file need not be read twice
        n_arms = problem_of(self.env_id, keywords).n_arms
        if stds and len(stds) == n_arms:
            raise ValueError(
                f"reward_std lists {n_arms} values and there are {n_arms} arms, so it could be one for each "
                f"arm or a sweep. For each arm write reward_std = [{stds}], and for a sweep "
                f"reward_std = {{ sweep = {stds} }}"
            )


def find_id(typed: object, catalogue: Catalogue) -> str:
    # Not any of Gymnasium's: it imports the module that an id names, and a study file must not run code.
    return find("environment", str(typed).removeprefix("gym_bandits:"), catalogue.ids)


def _spelt(env_id: str, table: object) -> dict[str, Any]:
    if (kind := problem_kind(env_id)) is None:  # only the environment itself knows its keywords
        return with_keys("keyword", table, list(table) if isinstance(table, dict) else [])
    return with_keys("keyword", table, [field.name for field in dataclasses.fields(kind) if field.init])


def _setting(key: str, value: object, folder: Path) -> Any:
    """As `grid` takes it: a list sweeps, and a tuple is one value."""
    if key == "table" and isinstance(value, str):
        if not (path := folder / value.replace("\\", "/")).is_file():
            raise ValueError(f"table: there is no file {str(path)!r}; paths are relative to the study file")
        return path
    if key == "means" and isinstance(value, list) and any(isinstance(item, list) for item in value):
        raise ValueError("means is one list of numbers and is not swept: give each list its own [[cases]]")
    if key in NEVER_SWEPT:
        return value
    if isinstance(value, dict) and [name.casefold() for name in value] == ["sweep"]:
        [value] = value.values()
    if not isinstance(value, list):
        if key == "steps":
            return checks_of(Experiment)[key](key, value)
        return value.casefold() if key == "reward" and isinstance(value, str) else value
    if not value:
        raise ValueError(f"{key}: a sweep needs at least one value")
    items = [tuple(item) if isinstance(item, list) else _setting(key, item, folder) for item in value]
    return items[0] if len(items) == 1 and isinstance(items[0], tuple) else items
