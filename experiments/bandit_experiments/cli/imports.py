"""`--import FILE`: the only way that the command runs a user's code."""

import contextlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import cloudpickle
import gymnasium as gym

from bandit_agents import Agent, Part
from bandit_experiments.cli.catalogue import Catalogue
from bandit_experiments.cli.names import within
from gym_bandits.compiler.origin import origin_of

SENT = "<dynamic-code>"  # what cloudpickle calls the file of the code that it sends


@contextlib.contextmanager
def imported(files: Sequence[Path]) -> Iterator[Catalogue]:
    """Our names and those in `files`. An error in the user's code, here or in the block, gets its line."""
    catalogue, ids_before = Catalogue.built_in(), set(gym.registry)
    paths = [file.resolve() for file in files]
    folders = list(dict.fromkeys(path.parent for path in paths))
    sys.path.extend(map(str, folders))  # last, so that a neighbour cannot hide a library from us
    sys.dont_write_bytecode |= bool(files)  # Python takes a quick edit of equal length for no edit
    try:
        for file, path in zip(files, paths, strict=True):
            module = _load(file, path)
            own = _own_modules(folders)
            for each in own.values():
                cloudpickle.register_pickle_by_value(each)
            with within(file):
                catalogue.add(_offered(module, set(own)))
        catalogue.ids += [name for name in gym.registry if name not in ids_before]
        yield catalogue
    except Exception as error:
        if isinstance(error, MemoryError) or not (message := _placed(error, folders)):
            raise
        raise ValueError(message) from None


def _load(file: Path, path: Path) -> ModuleType:
    """Under the name that `import` would give it, unless another module has that."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise ValueError(f"--import {file}: cannot read it: {error.strerror}") from None
    name = path.stem.replace(".", "_")
    while (taken := _file_of(name)) not in (None, path):
        name += "_"
    if taken is None or name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        cloudpickle.register_pickle_by_value(module)  # a cluster has not got the file
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except SystemExit as error:
            error.args = ('put the work of a script under if __name__ == "__main__"',)
            raise ValueError(_placed(error, [path.parent])) from None
    return sys.modules[name]


def _file_of(name: str) -> Path | None:
    if name in sys.modules:
        return Path(getattr(sys.modules[name], "__file__", None) or "")
    spec = importlib.util.find_spec(name)
    return Path(spec.origin or "") if spec else None


def _own_modules(folders: Sequence[Path]) -> dict[str, ModuleType]:
    """The imported files, and the modules and packages beside them that they import."""
    own = {}
    for name, module in list(sys.modules.items()) if folders else ():
        top, file = name.partition(".")[0], Path(getattr(module, "__dict__", {}).get("__file__") or "")
        beside = any(file.parent == folder or file.is_relative_to(folder / top) for folder in folders)
        if beside and top not in ("__main__", "__mp_main__") and origin_of(module) != "ours":
            own[name] = module
    return own


def _offered(module: ModuleType, own: set[str]) -> Iterator[object]:
    """Its public names that the user wrote, and any agent or part that it takes from another library."""
    for name, thing in vars(module).items():
        if not name.startswith("_") and (inspect.isclass(thing) or inspect.isfunction(thing)):
            foreign = origin_of(thing) != "ours"
            if thing.__module__ in own or (foreign and {Agent, Part} & {*getattr(thing, "__mro__", ())}):
                yield thing


def _placed(error: BaseException | None, folders: Sequence[Path]) -> str | None:
    """`error` with the user's last line that led to it, if there is one."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return None
    kind, frames = type(error).__name__, traceback.walk_tb(error.__traceback__)
    if isinstance(error, SyntaxError) and Path(error.filename or "").parent in folders:
        return f"{error.filename}, line {error.lineno}: {kind}: {error.msg}"
    if any(f'File "{place}' in str(error) for place in (*folders, SENT)):  # the compiler has named the line
        return str(error)
    files = {module.__file__ for module in _own_modules(folders).values()}
    for frame, line in reversed(list(frames)):
        file = frame.f_code.co_filename
        if (file := frame.f_globals.get("__file__", "") if file == SENT else file) in files:
            return f"{file}, line {line}: {kind}: {error}"
    return _placed(error.__context__, folders)
