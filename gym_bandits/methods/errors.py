"""Errors that come out of compiled code have no traceback, so they get the name of their class here."""

import traceback

from gym_bandits.compiler import jit

HINT = "compiled = False in the class shows the line"


def named(error: Exception, owner: str, when: str) -> Exception:
    """What to raise for an error that was caught around a kernel. One from Python code only gets a note."""
    is_from_python = _is_from_python(error)
    if isinstance(error, IndexError):
        hint = "" if is_from_python else f"; {HINT}"
        error.args = (f"{owner} used an index out of range {when} ({error}){hint}",)
    elif is_from_python:
        error.add_note(f"Raised in {owner} {when}.")
    else:
        hint = "" if ", line " in str(error) else f"; {HINT}"
        error.args = (f"{owner} {when}: {str(error) or type(error).__name__}{hint}",)
    return error


def _is_from_python(error: Exception) -> bool:
    """Whether its traceback has a real frame below the kernel. Numba's made-up frames have no globals."""
    _, *frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(frame.f_globals and frame.f_globals is not vars(jit) for frame in frames)
