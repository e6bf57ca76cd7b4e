"""What decides an agent's or an environment's numbers: its settings, its code, and all that the code reads.

The compiler's `Fingerprint` does this for what Numba can compile, in one process. An identity takes in any
Python object, and is the same in every process. It may change needlessly, but must never miss a change.
"""

import contextlib
import pkgutil
from typing import Any, TypedDict

from bandit_experiments.measures import metrics
from bandit_experiments.storage import sources
from bandit_experiments.storage.search import Search
from bandit_experiments.study.experiment import Experiment


class Identity(TypedDict):
    digest: str | None  # None for what cannot be pinned down
    users_code: bool  # whether it reaches any code that is neither ours nor a library's
    unfollowed: str | None  # the name of what could not be followed


class Identifier:
    """Identifies things as they stand at one moment, and so follows each class only once."""

    def __init__(self) -> None:
        self._classes: dict[type, str] = {}

    def of(self, thing: Any) -> Identity:
        search = Search(self.of_class)
        try:
            return {"digest": search.digest(thing), "users_code": bool(search.classes), "unfollowed": None}
        except MemoryError:
            raise
        except Exception:  # Unpinned, or anything from an object that objects to being taken apart
            return {"digest": None, "users_code": True, "unfollowed": "something that it reads"}

    def of_environment(self, experiment: Experiment) -> Identity:
        """With the code that plays and scores any agent in it."""
        whole = [sources.SHARED_CODE, list(metrics.METRICS), metrics.checkpoints, experiment.problem]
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

    def of_class(self, kind: type) -> str:
        if kind not in self._classes:
            self._classes[kind] = Search().digest(kind)
        return self._classes[kind]


def _loaded(entry_point: Any) -> Any:
    """One that cannot be imported cannot play either."""
    with contextlib.suppress(ImportError, AttributeError):
        return pkgutil.resolve_name(entry_point) if isinstance(entry_point, str) else entry_point
    return entry_point


def was_edited(old: Identity, new: Identity) -> bool:
    """Whether a class of the user's that both have differs."""
    return new["users_code"] and old["digest"] != new["digest"]
