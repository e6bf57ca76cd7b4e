"""The command's entry point. It imports nothing slow before it can answer Ctrl-C."""

import os
import signal


def main() -> None:
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:  # a background job ignores Ctrl-C, and should go on doing so
        signal.signal(signal.SIGINT, _leave)
    from bandit_experiments.cli.commands import run_command
    from bandit_experiments.exits import plain_exits

    with plain_exits():
        signal.signal(signal.SIGINT, usual)
        run_command()


def _leave(*_: object) -> None:
    """Nothing needs tidying yet, and an import may swallow an exception or turn it into another."""
    os.write(2, b"interrupted\n")
    os._exit(130)
