"""Names in a policy, a part or a walk that would silently do nothing, or not what they say."""

import difflib
import functools
import inspect
from collections.abc import Iterable
from types import FunctionType

from gym_bandits.compiler.fingerprint import Fingerprint, attributes_in
from gym_bandits.compiler.origin import origin_of
from gym_bandits.compiler.reads import read_code
from gym_bandits.core.fields import fields_of, no_such_setting

RESERVED = "t", "n_arms", "n_runs", "random"
SIMILAR = 0.8  # as difflib measures it


def classes_below_base(kind: type) -> list[type]:
    """The class, its parents and its mixins, without `Policy`, `Part` or `Walk` and what they inherit."""
    base = next((each for each in kind.__mro__ if "_is_a_base" in vars(each)), object)
    return [each for each in kind.__mro__ if each not in base.__mro__]


def declared_names(kind: type) -> set[str]:
    """The settings, memory, methods and attributes of those classes."""
    settings = (field.name for field in fields_of(kind))
    return {*settings, *(name for each in classes_below_base(kind) for name in vars(each))}


def functions_behind(members: Iterable[object]) -> list[FunctionType]:
    """The methods among the members of a class, and all the functions that they lead to."""
    found = Fingerprint()
    for member in members:
        found.digest(member)
    return found.functions


@functools.lru_cache(maxsize=256)
def named_by(kind: type) -> frozenset[str]:
    """Every attribute that the code of a class may mean, as in `self.hope` and `per_arm("hope")`."""
    members = [
        member
        for each in classes_below_base(kind)
        for name, member in vars(each).items()
        if callable(member) or not name.startswith("__")
    ]
    functions = functions_behind(members)
    held = [value for member in members for value in getattr(member, "__dict__", {}).values()]
    held += [constant for function in functions for constant in function.__code__.co_consts]
    builtins = {"setattr"}.intersection(
        name for each in functions for name in read_code(each.__code__).globals
    )
    return frozenset(
        {*attributes_in(functions), *builtins, *(each for each in held if isinstance(each, str))}
    )


def refuse_reserved(kind: type, names: Iterable[str]) -> None:
    for name in set(RESERVED).intersection(names):
        raise TypeError(f"{kind.__name__}.{name} needs another name: methods are given their own self.{name}")


def refuse_unknown_attribute(owner: object, name: str) -> None:
    """Before it is set. Code that calls `setattr` may mean any name."""
    kind: type = type(owner)
    if name in vars(owner) or name in getattr(kind, "__dataclass_fields__", ()) or hasattr(kind, name):
        return
    if not name.startswith("__") and named_by(kind).isdisjoint([name, "setattr"]):
        raise AttributeError(no_such_setting(kind, name, (field.name for field in fields_of(kind))))


@functools.lru_cache(maxsize=256)
def check_spelling(kind: type, ours: tuple[str, ...], others: tuple[type, ...] = ()) -> None:
    """Refuse a member that no code names, and that looks like one of `ours` or like an inherited setting.

    The code of the classes `others` may name it too.
    """
    settings = [field.name for field in fields_of(kind)]
    defined: set[str] = set()  # by the class in hand, or by one that goes before it
    for each in classes_below_base(kind):
        defined.update(vars(each))
        if origin_of(each) in ("ours", "library"):
            continue
        for name, member in vars(each).items():
            is_inherited = any(hasattr(base, name) for base in each.__bases__) or name in (*ours, *settings)
            if is_inherited or name.startswith("__") or any(name in named_by(it) for it in (kind, *others)):
                continue
            for meant in sorted({*ours, *settings} - defined):
                if _passes_for(name, member, meant, getattr(kind, meant, None)):
                    raise TypeError(f"nothing uses {each.__name__}.{name}: did you mean {meant}?")


def _passes_for(name: str, member: object, meant: str, original: object) -> bool:
    name = name.lower().strip("_")
    is_similar = (
        sorted(name) == sorted(meant) or difflib.SequenceMatcher(None, name, meant).ratio() >= SIMILAR
    )
    if not inspect.isfunction(original):
        return is_similar and not hasattr(member, "__get__")  # which methods, properties and memory have
    if not inspect.isfunction(member) or {"act", "update"} & set(read_code(member.__code__).attributes):
        return False  # the second plays the agent, from outside
    given, wanted = (list(inspect.signature(each).parameters)[1:] for each in (member, original))
    if name.startswith(meant) and name != meant:  # a word of its own, such as `picked`
        return given == wanted and (is_similar or len(wanted) > 1)
    return (is_similar and bool(given) == bool(wanted)) or (given == wanted and len(wanted) > 1)
