"""Errors that come out of compiled code have no traceback, so they get the name of their class here."""

HINT = "compiled = False in the class shows the line"


def named(error: Exception, owner: str, when: str) -> Exception:
    """What to raise for an error that was caught around a kernel. One from Python code only gets a note."""
    is_from_python = error.__traceback__ is not None and error.__traceback__.tb_next is not None
    if isinstance(error, IndexError):
        hint = "" if is_from_python else f"; {HINT}"
        error.args = (f"{owner} used an index out of range {when} ({error}){hint}",)
    elif is_from_python:
        error.add_note(f"Raised in {owner} {when}.")
    else:
        error.args = (f"{owner} {when}: {error or type(error).__name__}; {HINT}",)
    return error
