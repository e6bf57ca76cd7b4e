"""The command, run in this process: far quicker than `support.command`, and checked the same way."""

import contextlib
import io
import sys
from unittest import mock

import cloudpickle
import gymnasium as gym

from bandit_experiments.cli.main import main


@contextlib.contextmanager
def forgetting_imports():
    """Undo what `--import` does to a process."""
    before = cloudpickle.list_registry_pickle_by_value()
    settings = {"path": list(sys.path), "dont_write_bytecode": sys.dont_write_bytecode}
    try:
        with mock.patch.dict(gym.registry), mock.patch.multiple(sys, **settings):
            yield
    finally:
        for name in cloudpickle.list_registry_pickle_by_value() - before:
            cloudpickle.unregister_pickle_by_value(sys.modules.pop(name))


def command(*arguments, status=0, quiet=True, cwd="."):
    """What it printed: to stderr if it fails or is not `quiet`."""
    out, err, ended = io.StringIO(), io.StringIO(), 0
    with (
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        forgetting_imports(),
        mock.patch.object(sys, "argv", ["gym-bandits", *map(str, arguments)]),
    ):
        try:
            main()
        except SystemExit as error:
            ended = error.code
    assert ended == status, err.getvalue()
    assert status or not quiet or err.getvalue() == ""
    assert "Traceback" not in err.getvalue()
    return err.getvalue() if status or not quiet else out.getvalue()
