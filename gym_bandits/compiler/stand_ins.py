"""Our `log` and `exp` in methods that run as plain Python, so that they give the numbers of compiled code.

A copy of a function differs from it only where it names one of those, or a function that may call them. It
has the same globals, enclosing variables and lines.
"""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from bytecode import Bytecode
from bytecode.instr import FreeVar, Instr

from gym_bandits.compiler import maths
from gym_bandits.compiler.fingerprint import JITABLE, plain_function
from gym_bandits.compiler.origin import home_of, origin_of
from gym_bandits.compiler.reads import reads
from gym_bandits.compiler.rewrite import is_step, name_in


def _for_real_numbers(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    """Arrays, complex numbers and vast whole numbers are left to the library."""

    @functools.wraps(theirs)
    def either(*args: Any, **keywords: Any) -> Any:
        x = args[0] if len(args) in (1, 1 + (theirs is math.log)) and not keywords else None
        is_real = isinstance(x, float | np.integer) or (isinstance(x, int) and abs(x) < 2**63)
        return ours(*args) if is_real else theirs(*args, **keywords)

    return either


OURS = {id(theirs): _for_real_numbers(theirs, ours) for theirs, ours in maths.STAND_INS}


class StandIns:
    def __init__(self) -> None:
        self._copies: dict[FunctionType, FunctionType] = {}

    def of(self, value: Any) -> Any:
        """What takes the place of `value`. Most things stay as they are."""
        if value is super:
            return self._super
        if type(value) is MethodType:
            return MethodType(self.of(value.__func__), value.__self__)
        function = plain_function(value)
        if type(function) is not FunctionType or origin_of(function) == "library":
            return OURS.get(id(value), value)
        if function in JITABLE or home_of(function).startswith(__package__):
            return function
        if function not in self._copies:
            copy = self._copies[function] = FunctionType(  # first, as it may call itself
                function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
            )
            copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
            copy.__code__ = self._code(function.__code__, {"super": super} | reads(function))
        return self._copies[function]

    def _super(self, *args: Any) -> Any:
        if not args:
            caller = sys._getframe(1)
            args = caller.f_locals["__class__"], caller.f_locals[caller.f_code.co_varnames[0]]
        return _Inherited(super(*args), self.of)

    def _code(self, original: CodeType, outside: Mapping[str, Any]) -> CodeType:
        code = Bytecode.from_code(original)
        steps = list[Any](code)
        own = {*code.cellvars, *(each.arg for each in steps if is_step(each, "STORE_GLOBAL"))}
        code[:] = list(self._steps(steps, {name: it for name, it in outside.items() if name not in own}))
        return code.to_code()

    def _steps(self, steps: list[Any], outside: Mapping[str, Any]) -> Iterator[Any]:
        """A name, or a chain such as `math.log`, becomes a constant if something stands in for its value."""
        steps.reverse()
        while steps:
            chain = [first := steps.pop()]
            if is_step(first, "LOAD_CONST") and isinstance(first.arg, CodeType):
                first.arg = self._code(first.arg, outside)
            is_outside = is_step(first, "LOAD_GLOBAL") or (
                is_step(first, "LOAD_DEREF") and type(first.arg) is FreeVar
            )
            value = outside.get(name_in(first)) if is_outside else None
            while _has_members(value) and is_step(steps[-1], "LOAD_ATTR"):
                chain.append(steps.pop())
                value = getattr(value, name_in(chain[-1]), None)
            if (stand_in := self.of(value)) is value:
                yield from chain
                continue
            loads = [Instr("LOAD_CONST", stand_in, location=first.location)]
            if any(type(each.arg) is tuple and each.arg[0] for each in chain):  # it is about to be called
                loads.insert(1, Instr("PUSH_NULL", location=first.location))
            yield from loads


class _Inherited:
    """What `super()` gives."""

    def __init__(self, real: Any, stand_in: Callable[[Any], Any]) -> None:
        self.__real, self.__stand_in = real, stand_in

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        return own["_Inherited__stand_in"](getattr(own["_Inherited__real"], name))


def _has_members(value: Any) -> bool:
    return isinstance(value, ModuleType) or inspect.isclass(value)
