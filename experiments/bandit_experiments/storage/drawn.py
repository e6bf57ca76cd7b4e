"""The figures and tables that we put beside a folder's results. Their digests tell them from the user's."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from gym_bandits.atomic import replacing

DIGESTS = ".drawn.json"


def publish(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Write the files, and return their names. If the user has a table.tex, ours is table.new.tex."""
    ours, names = _unchanged(folder), {}
    for name, content in files.items():
        path = folder / name
        while os.path.lexists(path) and path.name not in ours:
            path = path.with_suffix(f".new{path.suffix}")
        path.unlink(missing_ok=True)
        names[name], ours[path.name] = path.name, _digest(content)
    with replacing(folder / DIGESTS) as file:  # first, so that after a break no file of ours is unlisted
        file.write(json.dumps(ours, sort_keys=True).encode())
    for name, content in files.items():
        with replacing(folder / names[name]) as file:
            file.write(content)
    return names


def remove(folder: Path) -> None:
    """Delete those that we wrote and nobody has changed."""
    for name in _unchanged(folder):
        (folder / name).unlink()
    (folder / DIGESTS).unlink(missing_ok=True)


def _unchanged(folder: Path) -> dict[str, str]:
    try:
        listed = dict(json.loads((folder / DIGESTS).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    present = (path for path in folder.iterdir() if path.name in listed and path.is_file())
    digests = {path.name: _digest(path.read_bytes()) for path in present if not path.is_symlink()}
    return {name: digest for name, digest in digests.items() if digest == listed[name]}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
