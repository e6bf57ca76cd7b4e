"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".unfinished-"  # starts the name of a file that is still being written


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What is written reaches the disk before it takes the place of `path`."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(UNFINISHED + secrets.token_hex(8))
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def sync_name(path: Path) -> None:
    """Make the file's entry in its folder reach the disk, so that a power cut cannot undo `replacing`."""
    if os.name != "posix":  # Windows cannot open a folder
        return
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network drives cannot sync a folder
            raise
    finally:
        os.close(folder)
