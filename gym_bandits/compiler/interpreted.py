"""`self` for methods that run as plain Python."""

import inspect
from types import MethodType
from typing import Any

import numpy as np

from gym_bandits.compiler.members import Constant, Field, Members, Method, cannot_assign
from gym_bandits.compiler.stand_ins import StandIns
from gym_bandits.compiler.whole_memory import check_store, guarded

MEMORY = "per_run", "per_arm"


class Interpreter:
    """What all the runs of one program share."""

    def __init__(self, members: Members, n_arms: int, n_runs: int) -> None:
        self.members, self.n_arms, self.n_runs = members, n_arms, n_runs
        self.stand_ins = StandIns()
        # After `self.values = new`, the name means `new` until the loop ends, and the old array is as it was.
        self.rebound: dict[tuple[Members, str, int], Any] = {}

    def run(self, loop: Any) -> None:
        try:
            with np.errstate(all="ignore"):  # compiled code gives infinity and NaN without a word
                loop(OneRun(self, self.members, 0, None))
            self._store_rebound()
        finally:
            self.rebound.clear()

    def _store_rebound(self) -> None:
        for (members, name, run), array in self.rebound.items():
            me = OneRun(self, members, run, None)
            for other, field in members.known.items():
                is_memory = isinstance(field, Field) and field.kind in MEMORY
                if is_memory and other != name and np.shares_memory(array, getattr(me, other)):
                    raise ValueError(f"self.{name} and self.{other} cannot be one array; use .copy()")
        for (members, name, run), array in [(key, each.copy()) for key, each in self.rebound.items()]:
            members.get(name).seen_by(run)[...] = array


class OneRun:
    """`self` inside a method: an object's members, as one run sees them."""

    def __init__(self, interpreter: Interpreter, members: Members, run: int, local: Any) -> None:
        sizes = {"n_arms": interpreter.n_arms, "_n_runs": interpreter.n_runs}
        vars(self).update(sizes, _interpreter=interpreter, _self_members=members, _run=run, _local=local)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `super` and `isinstance`."""
        return self._self_members.kind

    def __getattr__(self, name: str) -> Any:
        interpreter, members = self._interpreter, self._self_members
        match member := members.get(name):
            case Field(kind="number"):
                number = member.seen_by(self._run)
                return number.item() if number.dtype.kind in "ib" else number  # so that x / 0 is infinite
            case Field(kind="per_run" | "per_arm"):
                return guarded(interpreter.rebound.get((members, name, self._run), member.seen_by(self._run)))
            case Field(kind="array") if isinstance(getattr(members.owner, name, None), list | tuple):
                return getattr(members.owner, name)
            case Field():
                return member.seen_by(self._run)
            case Constant():
                return member.value
            case Members():
                return OneRun(interpreter, member, self._run, self._local)
            case Method():
                function = interpreter.stand_ins.of(member.function)
                if member.is_property:
                    return function(self)
                return function if member.is_static else MethodType(function, self)
        value = getattr(members.owner, name)
        return interpreter.stand_ins.of(value) if inspect.ismethod(value) else value

    def __setattr__(self, name: str, value: Any) -> None:
        field = self._self_members.get(name)
        if not isinstance(field, Field) or field.kind not in MEMORY:
            raise AttributeError(cannot_assign(name))
        check_store(value, field.array.dtype)
        if field.kind == "per_run" and not field.fixed_shape:
            field.array[self._run] = value
        elif isinstance(value, np.ndarray) and value.shape == field.seen_by(self._run).shape:
            new = value.astype(field.array.dtype, copy=False)
            self._interpreter.rebound[self._self_members, name, self._run] = new
        else:
            raise AttributeError(f"{cannot_assign(name)} to that; to fill it, write self.{name}[:] = ...")

    def _moved_to(self, run: int, local: Any) -> "OneRun":
        return OneRun(self._interpreter, self._self_members, int(run), local)

    def __bool__(self) -> bool:
        return self._self_members.get("__len__") is None or len(self) > 0

    def __len__(self) -> int:
        return int(self.__getattr__("__len__")())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(*index.indices(len(self)))]
        return self.__getattr__("__getitem__")(index)
