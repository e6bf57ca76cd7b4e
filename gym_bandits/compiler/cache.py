"""Compiled code, kept in memory and on disk under a digest of everything that went into it."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any

import numba
import platformdirs

from gym_bandits.atomic import replacing
from gym_bandits.compiler.internals import compiling
from gym_bandits.compiler.reads import copy_of

CHECKSUM_BYTES = 32

_COMPILER_SOURCE = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("[a-z]*.py"))]
_COMPILER_DIGEST = hashlib.sha256(b"".join(_COMPILER_SOURCE)).hexdigest()
_IN_MEMORY: dict[Hashable, Any] = {}
_LOCK = threading.RLock()


def digest_of(key: Hashable) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def compiled(
    key: Hashable,
    make: Callable[[], Any],
    signature: tuple[Any, ...],
    options: Mapping[str, Any],
    on_disk: bool = True,
) -> Any:
    """The function that `make` gives, compiled. `key` must tell it from every other."""
    with _LOCK:
        if key not in _IN_MEMORY:
            digest = digest_of((key, _COMPILER_DIGEST, compiling.toolchain()))
            folder = numba.config.CACHE_DIR or platformdirs.user_cache_dir("gymnasium-bandits")
            path = Path(folder, f"{digest}.kernel")
            result = _read(path) if on_disk else None
            if result is None:
                result = compiling.compile_function(copy_of(make(), digest), signature, options)
                if on_disk:
                    _write(path, result)
            _IN_MEMORY[key] = result
        return _IN_MEMORY[key]


def _read(path: Path) -> Any:
    """None if the file is missing or damaged."""
    with contextlib.suppress(Exception):
        data = path.read_bytes()
        checksum, code = data[:CHECKSUM_BYTES], data[CHECKSUM_BYTES:]
        if checksum == hashlib.sha256(code).digest():
            return compiling.from_bytes(code)
    return None


def _write(path: Path, result: Any) -> None:
    """Whole or not at all. If it fails, the next process compiles for itself."""
    with contextlib.suppress(Exception):
        code = compiling.to_bytes(result)
        with replacing(path) as file:
            file.write(hashlib.sha256(code).digest() + code)


def _new_lock() -> None:
    global _LOCK
    _LOCK = threading.RLock()


if hasattr(os, "register_at_fork"):  # a child has none of the threads that may hold the lock
    os.register_at_fork(after_in_child=_new_lock)
