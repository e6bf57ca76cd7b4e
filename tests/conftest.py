import gc
import os
import signal

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "agg"
# A shell starts a background job with Ctrl-C ignored, and the processes that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=16, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(autouse=True)
def _unfreeze():
    """A script freezes the collector, and Hypothesis would then warn."""
    yield
    gc.unfreeze()


@pytest.fixture
def small_parts(monkeypatch):
    """Short runs are cut into batches and parts as long ones are."""
    monkeypatch.setattr("bandit_experiments.simulation.tasks.BATCH_STEPS", 1)
    monkeypatch.setattr("bandit_experiments.simulation.tasks.PART_STEPS", 1)


@pytest.fixture
def played(monkeypatch):
    """The (agent, run) pairs that are computed."""
    from bandit_experiments.simulation.tasks import Task

    pairs, play = [], Task.play

    def noting(task, *tick):
        pairs.extend((agent, index) for agent in task.agents for index in task.runs)
        return play(task, *tick)

    monkeypatch.setattr(Task, "play", noting)
    return pairs
