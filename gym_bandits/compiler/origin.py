"""Whose code a module, class, function or object is."""

import functools
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Literal

Origin = Literal["ours", "library", "installed", "user"]

OUR_PACKAGES = "gym_bandits", "bandit_agents", "bandit_experiments"
LIBRARIES = "gymnasium", "numba", "numpy", "scipy"  # besides Python's own
STANDARD_LIBRARY = str(Path(functools.__file__).parent.parent)  # with the folder of its C modules


def home_of(thing: object) -> str:
    """The name of the module that it comes from."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):  # a decorator may have given it another function's `__module__`
        home: str = thing.__globals__.get("__name__", "__main__")
        return "collections" if home.startswith("namedtuple_") else home
    claimed = (getattr(each, "__module__", None) for each in (thing, type(thing), type))
    return next(name for name in claimed if isinstance(name, str))


def origin_of(thing: object) -> Origin:
    """A "library" is Python's own or one that we depend on. Any other package is "installed".

    >>> origin_of(origin_of), origin_of(Path), origin_of(type("Mine", (), {"__module__": "__main__"}))
    ('ours', 'library', 'user')
    """
    home = home_of(thing)
    package = home.partition(".")[0]
    if package in OUR_PACKAGES:
        return "ours"
    if package in LIBRARIES or package.startswith("_cython_"):  # the type of their compiled functions
        return "library"
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(home)
    if isinstance(thing, type) and home in ("abc", "types") and not hasattr(module, thing.__name__):
        return "user"  # a class that was made by calling `type` gets the module of its metaclass
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    if package in sys.stdlib_module_names and (not file or file.startswith(STANDARD_LIBRARY)):
        return "library"  # a user's `statistics.py` shares only its name
    is_installed = package != "__main__" and ("site-packages" in file or "dist-packages" in file)
    return "installed" if is_installed else "user"
