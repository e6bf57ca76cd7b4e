"""A setting that is a Python function, as compiled code reads it: from a table of its values."""

import math
import numbers
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.jit import compiled_form_of
from gym_bandits.compiler.members import Field, Members
from gym_bandits.compiler.primitives import call_python, pointer_to
from gym_bandits.methods.local import TRIES, UNLIMITED, Retry

ADDRESS, LISTED, OWNER = range(3)  # of a header
ROUNDING = 1e-9  # how far outside [0, 1] a schedule's value may stray
FARTHEST = 2**20  # a count further than this past the list is worked out alone

_ONE_AT_A_TIME = threading.RLock()  # users' Python code never runs on two threads at once


def value_at(setting: Any, count: int) -> Any:
    """The value of a setting that is a constant, or a schedule of a count from 1.

    >>> value_at(0.1, 4), value_at(lambda n: 1 / n, 4)
    (0.1, 0.25)
    """
    if isinstance(setting, numbers.Real):
        return setting
    return checked("given", setting, count) if callable(setting) else setting.value(count)


@compiled_form_of(value_at)
def _compiled_value_at(setting: Any, count: Any) -> Any:
    if isinstance(setting, types.Number):
        return lambda setting, count: setting
    return lambda setting, count: setting.value(count)


def checked(name: str, schedule: Callable[[int], Any], count: int) -> float:
    value = schedule(count)
    if isinstance(value, float) and 0 <= value <= 1:
        return value
    value = np.asarray(value).tolist()
    if isinstance(value, numbers.Real) and -ROUNDING <= float(value) <= 1 + ROUNDING:
        return min(max(float(value), 0.0), 1.0)
    raise ValueError(f"the {name} schedule must give a number in [0, 1], got {value!r} for {count}") from None


class Schedule:
    """What such a setting is inside a method."""

    header: Any
    _local: Any

    def value(self, count: int) -> Any:
        count = max(int(count), 1)  # users can write to the counts
        value = pointer_to(self.header[ADDRESS], 0.0)[min(count, self.header[LISTED] + 1) - 1]
        if not math.isnan(value):
            return value
        if self._local[TRIES] != UNLIMITED:
            raise Retry
        return call_python(self.header[OWNER], count)


class ScheduleTable:
    """A schedule's values so far, and a NaN after them. Compiled code calls this object at a NaN."""

    def __init__(self, name: str, schedule: Callable[[int], Any]) -> None:
        self._name, self._schedule, self._header = name, schedule, np.zeros(3, np.int64)
        self.fields = getattr(getattr(schedule, "__self__", schedule), "__dict__", {})  # a live view
        self.start_again()

    def member(self) -> Members:
        return Members(Schedule(), Schedule, {"header": Field("pointer", self._header)})

    def __call__(self, count: int) -> float:
        """The value at `count`. More are listed as far as they are good: a bad one may never be reached."""
        with _ONE_AT_A_TIME:
            value, first, more = checked(self._name, self._schedule, count), self._values.size, []
            for later in range(first, count + 256 + count // 8) if first <= count < first + FARTHEST else ():
                try:
                    more.append(checked(self._name, self._schedule, later))
                except Exception:  # raised again, above, if this count is ever needed
                    if later > count:
                        break
                    more.append(math.nan)
            self._keep(np.concatenate([self._values[:-1], more, [math.nan]]))
        return value

    def start_again(self) -> None:
        self._keep(np.array([math.nan]))

    def _keep(self, values: Any) -> None:
        self._values = values
        self._header[:] = values.ctypes.data, values.size - 1, id(self)
