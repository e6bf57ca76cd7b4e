"""Users' Python runs in the caller's thread unless they ask otherwise, and its errors come back whole."""

import queue
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from bandit_agents import Agent, EpsilonGreedy, Greedy, PerRun, Predictor
from bandit_experiments import Learner, run
from bandit_experiments.jobs import job
from bandit_experiments.simulation.tasks import Task
from support import DRIFT

pytestmark = pytest.mark.usefixtures("small_parts")

CALLS = []


def note(what):
    CALLS.append((threading.get_ident(), what))
    return 0


def zeros(runs):
    return np.full(runs, note(runs))


class Subclass(Agent):
    def start(self):
        note(self.seeds[0])

    def choose(self):
        return zeros(self.n_runs)

    def learn(self, actions, rewards):
        pass


class Interpreted(Greedy):
    compiled = False

    def prepare(self):
        note(self.t)


class Outsider:
    def reset(self, action_space, seed):
        self.runs = len(seed)

    def act(self):
        return zeros(self.runs)

    def update(self, action, reward):
        pass


class Noting(gym.Wrapper):
    def step(self, action):
        note(action)
        return self.env.step(action)


gym_bandits.register("NotingDrift-v0", lambda values, t, random: values + note(len(values)))
gym.register("NotingWrapper-v0", lambda: Noting(gym.make(DRIFT)), disable_env_checker=True)

KINDS = {
    "subclass": (DRIFT, Subclass()),
    "compiled = False": (DRIFT, Interpreted()),
    "outsider": (DRIFT, Outsider()),
    "PerRun": (DRIFT, PerRun(lambda _, seed: SimpleNamespace(act=lambda: note(seed), update=max))),
    "Predictor": (DRIFT, Predictor(SimpleNamespace(predict=lambda seen, **_: (zeros(len(seen)), None)))),
    "Learner": (DRIFT, Learner(lambda env, seed: env.step(note(seed)))),
    "drift": ("NotingDrift-v0", Greedy()),
    "wrapper": ("NotingWrapper-v0", Greedy()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_by_default_it_runs_here_in_an_order_that_the_cores_do_not_change(monkeypatch, kind):
    env_id, agent = KINDS[kind]
    runs, calls = 210 if kind in ("Learner", "wrapper", "compiled = False") else 5000, []
    for cores in 1, 4:
        monkeypatch.setattr(job, "_cores", lambda cores=cores: cores)
        CALLS.clear()
        run(env_id, {"a": agent, "built-in": Greedy(), "b": agent}, runs=runs, steps=1)
        calls.append(CALLS.copy())
    assert calls[0] == calls[1]
    assert {thread for thread, _ in calls[1]} == {threading.get_ident()}


def test_built_in_agents_play_meanwhile(monkeypatch):
    meeting, play = threading.Barrier(2, timeout=20), Task.play
    monkeypatch.setattr(job, "_cores", lambda: 2)
    monkeypatch.setattr(Task, "play", lambda task, tick: (meeting.wait(), play(task, tick))[1])
    assert run(DRIFT, {"mine": Subclass(), "ours": Greedy()}, runs=5, steps=5).agents == ["mine", "ours"]


def test_workers_above_one_put_it_on_threads():
    meeting = threading.Barrier(2, timeout=20)
    CALLS.clear()
    run(DRIFT, {"a": Learner(lambda env, _: env.step(note(meeting.wait())))}, runs=2, steps=1, workers=2)
    assert len({thread for thread, _ in CALLS}) == 2


@pytest.mark.parametrize("kind", [queue.Empty, StopIteration, CancelledError, TimeoutError, SystemExit])
@pytest.mark.parametrize("where", ["default", "threads", "executor"])
def test_an_exception_comes_back_as_itself(kind, where):
    def fail(*_):
        raise kind("mine")

    with ThreadPoolExecutor(1) as pool:
        settings = {"default": {}, "threads": {"workers": 2}, "executor": {"executor": pool}}[where]
        for agent in PerRun(fail), Learner(fail), EpsilonGreedy(fail):
            with pytest.raises(kind, match="mine"):
                run(DRIFT, {"a": agent, "b": Greedy()}, runs=3, steps=3, **settings)
