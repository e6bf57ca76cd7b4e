"""Memory that grows: a list of numbers for each run, or for each arm of each run."""

import copy
from typing import Any

import numpy as np

from gym_bandits.compiler.jit import compiled_form_of
from gym_bandits.compiler.members import Field, Members
from gym_bandits.compiler.primitives import call_python, moved_to, pointer_to
from gym_bandits.core.arrays import Bools
from gym_bandits.core.settings import OneOf
from gym_bandits.methods.memory import Length, Memory

ADDRESS, CAPACITY, SLOT_STRIDE, CELL_STRIDE, OWNER = range(5)  # of a header
FIRST_CAPACITY, GROWTH = 4, 8
UNBOUNDED, USUAL_LENGTH = 2**62, 64


class History:
    """What `self.name` is inside a method: a ring that works as `collections.deque` does."""

    header: Any
    first: Any
    length: Any
    maxlen: Any
    zero: Any
    _run: Any

    def __len__(self) -> Any:
        return self.length

    def __getitem__(self, index: int) -> Any:
        if not -self.length <= index < self.length:
            raise IndexError("history index out of range")
        return _as_value(self._slots()[self._slot(index + self.length if index < 0 else index)])

    def append(self, item: Any) -> None:
        if self.length == self.header[CAPACITY]:
            if self.length == self.maxlen:
                self.popleft()
            else:
                call_python(self.header[OWNER], 0)
        slots, slot = self._slots(), self._slot(self.length)
        self.length += 1
        slots[slot] = item

    def pop(self) -> Any:
        item = self[-1]
        self.length -= 1
        return item

    def popleft(self) -> Any:
        item, first, length = self[0], self.first + 1, self.length - 1
        self.first, self.length = first if length and first < self.header[CAPACITY] else 0, length
        return item

    def clear(self) -> None:
        self.first = self.length = 0

    def _slots(self) -> Any:
        return pointer_to(self.header[ADDRESS], self.zero)

    def _slot(self, index: int) -> Any:
        slot = self.first + index
        slot -= self.header[CAPACITY] if slot >= self.header[CAPACITY] else 0
        return slot * self.header[SLOT_STRIDE] + self._run * self.header[CELL_STRIDE]


def _as_value(item: Any) -> Any:
    """In plain Python a record is a view of its slot, which a later item would change."""
    return item.item() if isinstance(item, np.void) else item


@compiled_form_of(_as_value)
def _compiled_as_value(item: Any) -> Any:
    return lambda item: item


class ArmHistories:
    """`self.name[arm]` is a `History`."""

    history: Any
    n_arms: Any
    _n_runs: Any
    _run: Any

    def __getitem__(self, arm: int) -> Any:
        if not 0 <= arm < self.n_arms:
            raise IndexError("arm index out of range")
        return moved_to(self.history, arm * self._n_runs + self._run)


class Rings:
    """The rings of a batch, one for each cell. Compiled code calls this object when one is full."""

    def __init__(self, cells: int, dtype: Any, maxlen: int, order: Any, n_runs: int) -> None:
        self.first, self.length = np.zeros((2, cells), np.int64)
        self.maxlen, self._order, self.n_runs = maxlen, order, n_runs
        self._slots = np.zeros((min(FIRST_CAPACITY, maxlen), cells), dtype, order)
        self.header = np.zeros(5, np.int64)
        self._describe()

    def __call__(self, _: int) -> int:
        capacity, cells = self._slots.shape
        grown = np.zeros((min(GROWTH * capacity, self.maxlen), cells), self._slots.dtype, self._order)
        grown[:capacity] = self._unrolled()
        self._slots, self.first[:] = grown, 0
        self._describe()
        return 0

    def copy(self) -> "Rings":
        return copy.copy(self)  # which gets arrays of its own from `__setstate__`

    def restore(self, saved: "Rings") -> None:
        self.first[:], self.length[:], self._slots = saved.first, saved.length, saved._slots
        self._describe()

    def lists(self) -> list[list[Any]]:
        return [ring[:length].tolist() for ring, length in zip(self._unrolled().T, self.length, strict=True)]

    def _unrolled(self) -> Any:
        if not self.first.any():
            return self._slots
        slots = np.add.outer(np.arange(len(self._slots)), self.first) % len(self._slots)
        return np.take_along_axis(self._slots, slots, axis=0)

    def _describe(self) -> None:
        strides = (stride // self._slots.itemsize for stride in self._slots.strides)
        self.header[:] = self._slots.ctypes.data, len(self._slots), *strides, id(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in "first", "length", "header", "_slots":  # they may have come back read-only
            setattr(self, name, np.array(state[name], order=self._order))
        self._describe()


class Histories(Memory):
    def __init__(self, dtypes: tuple[type, ...], per_arm: bool, maxlen: Length) -> None:
        codes = [{float: "f8", int: "i8"}[OneOf(float, int)("dtype", dtype)] for dtype in dtypes]
        self.dtype = np.dtype(",".join(codes))
        self.per_arm, self.maxlen = per_arm, maxlen

    def allocate(self, owner: Any, n_arms: int, n_runs: int) -> Any:
        # Runs add to their own rings in step, and to an arm's each at its own time.
        cells, order = (n_arms * n_runs, "F") if self.per_arm else (n_runs, "C")
        return Rings(cells, self.dtype, self.length(owner, self.maxlen) or UNBOUNDED, order, n_runs)

    def refill(self, rings: Rings, owner: Any, runs: Bools | slice = slice(None)) -> None:
        for cells in rings.first, rings.length:
            cells.reshape(-1, rings.n_runs)[:, runs] = 0

    def member(self, rings: Rings) -> Members:
        fields = {
            "header": Field("pointer", rings.header),
            "first": Field("per_run", rings.first),
            "length": Field("per_run", rings.length),
            "maxlen": Field("number", np.array([rings.maxlen], np.int64)),
            "zero": Field("number", np.zeros(1, self.dtype)),
        }
        one = Members(History(), History, fields)
        return Members(ArmHistories(), ArmHistories, {"history": one}) if self.per_arm else one

    def shown(self, rings: Rings) -> Any:
        lists, n_runs = rings.lists(), rings.n_runs
        return [lists[run::n_runs] for run in range(n_runs)] if self.per_arm else lists

    def bytes_per_run(self, owner: Any, n_arms: int, steps: int) -> int:
        length = min(self.length(owner, self.maxlen) or USUAL_LENGTH, steps)
        return (n_arms if self.per_arm else 1) * (
            16 + 3 * self.dtype.itemsize * length // 2
        )  # the old ring and the new, as it grows

    def __set__(self, owner: Any, value: Any) -> None:
        raise AttributeError(f"{self.name} is a history, which only the policy's own methods can change")


def history(*dtypes: type, per_arm: bool = False, maxlen: Length = None) -> Any:
    """Memory of a list of numbers, with `append`, `pop`, `popleft`, `clear` and `len`.

    It can be indexed and iterated, and a slice of it is a list.

    Args:
        dtypes: float, the default, or int. With several, each item is a tuple: `history(int, float)`.
        per_arm: Whether each arm has its own: `self.rewards[arm].append(reward)`.
        maxlen: Beyond this length, `append` drops the oldest. It may name a setting.
    """
    return Histories(dtypes or (float,), per_arm, maxlen)
