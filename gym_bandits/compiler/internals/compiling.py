"""Compiling a function, and turning its machine code into bytes and back."""

import contextlib
import functools
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import (
    lower_builtin,
    type_callable,
)

NO_ALLOCATION, MAY_ALLOCATE = {"_nrt": False}, {"_nrt": True}


def compile_function(function: Any, signature: tuple[Any, ...], options: Mapping[str, Any]) -> Any:
    dispatcher = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **options)
    with global_compiler_lock, _without_remarks():
        dispatcher.compile(signature)
    _KEPT.append(dispatcher)
    return dispatcher.overloads[signature]


@contextlib.contextmanager
def _without_remarks() -> Iterator[None]:
    """Hold back what LLVM prints of each loop that it was asked to vectorise and could not."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # there is no standard error, or no temporary folder
            held = stack.enter_context(tempfile.TemporaryFile())
            standard_error = stack.enter_context(os.fdopen(os.dup(2), "wb"))
            stack.callback(_pass_on, held, standard_error)
            os.dup2(held.fileno(), 2)
        yield


def _pass_on(held: Any, standard_error: Any) -> None:
    os.dup2(standard_error.fileno(), 2)
    held.seek(0)
    standard_error.write(re.sub(rb"(remark|warning): <unknown>:0:0: loop not \w+: .*\n", b"", held.read()))


_KEPT: list[Any] = []  # a dispatcher takes its code with it


def lowering(primitive: Any, result: Callable[..., Any] = lambda *args: types.none) -> Callable[[Any], Any]:
    """`result` gives the primitive's type from those of its arguments."""
    typer = functools.wraps(primitive)(lambda *args: result(*args))
    type_callable(primitive)(lambda typing_context: typer)
    return lower_builtin(primitive, types.VarArg(types.Any))  # type: ignore[no-any-return]


JITABLE_DISPATCHERS: dict[Any, Any] = {}


def make_callable(function: Any, options: Mapping[str, Any]) -> None:
    """As Numba's `register_jitable`, which compiles again for each kind of caller. This compiles once."""
    dispatcher = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    JITABLE_DISPATCHERS[function] = dispatcher

    def signature_for(*args: Any) -> Any:
        general = tuple(map(types.unliteral, args))
        dispatcher.compile(general)
        return dispatcher.overloads[general].signature

    @lowering(function, signature_for)
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = dispatcher.overloads[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)


def address_of(result: Any) -> int:
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def toolchain() -> Hashable:
    """All but the source that decides the machine code, the processor included."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = str(numba.config.OPT), numba.config.BOUNDSCHECK, numba.config.LOOP_VECTORIZE
    return versions, settings, cpu_target.target_context.codegen().magic_tuple()


def to_bytes(result: Any) -> bytes:
    if result.library.has_dynamic_globals:
        raise ValueError("the code holds addresses of this process")
    with global_compiler_lock:
        return bytes(serialize.dumps(result._reduce()))


def from_bytes(code: bytes) -> Any:
    with global_compiler_lock:
        cpu_target.target_context.refresh()
        return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))
