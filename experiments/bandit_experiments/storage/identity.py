"""What decides an agent's or an environment's numbers: its settings, its code, and all that this reads."""

import contextlib
import pkgutil
import sys
from types import FunctionType
from typing import Any, TypedDict

from bandit_experiments.storage import sources
from bandit_experiments.study.description import attributes_of
from bandit_experiments.study.experiment import Experiment
from gym_bandits.compiler.fingerprint import Fingerprint
from gym_bandits.compiler.origin import home_of, origin_of

BASE_CLASSES = "gym_bandits.core", "gym_bandits.methods", "gym_bandits.problems.base", "bandit_agents.policy"


class Identity(TypedDict):
    digest: str | None  # None for what cannot be followed
    users_code: bool  # whether it reaches any code that is neither ours nor a library's
    unfollowed: str | None  # the name of what could not be followed


class Identifier:
    """Identifies things as they stand at one moment, and so follows each class only once."""

    def __init__(self) -> None:
        self._classes: dict[type, Identity] = {}

    def of(self, thing: object) -> Identity:
        return _RunFingerprint(self._classes).identity(thing)

    def of_environment(self, experiment: Experiment) -> Identity:
        """Its problem, and any code of another package that makes it or wraps it."""
        whole: list[Any] = [experiment.problem]
        if not experiment.native:
            spec = experiment.spec
            makers = [spec.entry_point, spec.vector_entry_point]
            makers += [wrapper.entry_point for wrapper in spec.additional_wrappers]
            whole += map(_loaded, makers)
            whole += [
                spec.kwargs | experiment.env_kwargs,
                *(each.kwargs for each in spec.additional_wrappers),
            ]
        return self.of(whole)


class _RunFingerprint(Fingerprint):
    """Our functions count by name, as `OUR_CODE` covers them. `classes` holds those that were followed."""

    def __init__(self, classes: dict[type, Identity] | None) -> None:
        super().__init__()
        self._classes = classes

    def identity(self, thing: object) -> Identity:
        digest = self.digest((sources.OUR_CODE, sys.version_info[:2], thing))
        return {
            "digest": None if self.unfollowed else digest,
            "users_code": self.users_code,
            "unfollowed": self.unfollowed,
        }

    def visit(self, thing: object) -> Any:
        return None if self.unfollowed else super().visit(thing)

    def takes_by_name(self, thing: type | FunctionType) -> bool:
        if isinstance(thing, type):  # the constants of an agent's or a bandit's class may have been set
            return origin_of(thing) == "ours" and home_of(thing).startswith(BASE_CLASSES)
        return origin_of(thing) == "ours" and not sources.is_presentation(home_of(thing))

    def attributes_of(self, thing: object) -> Any:
        return attributes_of(thing)

    def of_class(self, kind: type) -> Any:
        if self._classes is None:
            return super().of_class(kind)
        if kind not in self._classes:
            self._classes[kind] = _RunFingerprint(None).identity(kind)
        known = self._classes[kind]
        self.users_code |= known["users_code"]
        if known["unfollowed"]:  # a user knows another package's class, but not what is inside it
            is_installed = origin_of(kind) == "installed"
            self.unfollowed = f"{home_of(kind)}.{kind.__name__}" if is_installed else known["unfollowed"]
        return known["digest"]


def _loaded(entry_point: object) -> Any:
    """One that cannot be imported cannot play either."""
    with contextlib.suppress(ImportError, AttributeError):
        return pkgutil.resolve_name(entry_point) if isinstance(entry_point, str) else entry_point
    return entry_point
