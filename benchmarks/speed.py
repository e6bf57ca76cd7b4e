"""The headline jobs against what users would write themselves."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import bandit_experiments
from bandit_agents import UCB, EpsilonGreedy, Greedy
from bandit_experiments import run
from bandit_experiments.output.table import Table
from baselines import SWEEP, PlainDriftEnv, fused_drift, fused_sweep, textbook_drift
from grid import every_agent
from timing import Job, interleaved, repeated, seconds

DRIFT, REFLECTED, STEPS = "Bandit10-Drift-v0", "Bandit10-ReflectedBernoulli-v0", 10_000
SCRIPTS = Path(bandit_experiments.__file__).parent.parent

Side = tuple[Job, int]  # a job, and its agent-steps


def drift(runs: int, loop: str = "auto", workers: int = 1) -> Side:
    agents = {"constant": EpsilonGreedy(step_size=0.1)}
    return partial(run, DRIFT, agents, runs=runs, loop=loop, workers=workers), runs * STEPS


def baseline(job: Job, runs: int, agents: int = 1) -> Side:
    return partial(job, runs, STEPS), runs * STEPS * agents


def sweep(runs: int) -> Side:
    agents = {str(size): Greedy(size, initial_value=1) for size in SWEEP}
    job = partial(run, REFLECTED, agents, runs=runs, steps=STEPS, workers=1)
    return job, runs * STEPS * len(SWEEP)


def stepping(env: gym.Env) -> Side:
    env.reset(seed=0)
    return repeated(partial(env.step, 3), 5 * STEPS), 5 * STEPS


def python_loop() -> None:
    env, agent = gym.make(DRIFT), EpsilonGreedy(step_size=0.1)
    env.reset(seed=0)
    agent.reset(env.action_space, seed=0)
    for _ in range(STEPS):
        action = agent.act()
        agent.update(action, env.step(action)[1])


def script(name: str, *options: str, **variables: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, SCRIPTS / name, "--out", out, *options]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)


def jobs() -> Iterator[tuple[str, Side, str, Side]]:
    fused = "fused_drift", baseline(fused_drift, 500)
    textbook = "textbook_drift", baseline(textbook_drift, 2)
    yield 'drift, 2,000 runs, loop="compiled"', drift(2000, "compiled"), *fused
    yield 'drift, 2,000 runs, loop="gym"', drift(2000, "gym"), *fused
    yield "13 greedy agents, reflected, 500 runs", sweep(500), "fused_sweep", baseline(fused_sweep, 100, 13)
    yield "drift, 16 runs", drift(16), *fused
    yield "drift, 1 run", drift(1), *textbook
    ours, plain = stepping(gym.make(DRIFT).unwrapped), stepping(PlainDriftEnv())
    yield "step of the unwrapped single environment", ours, "PlainDriftEnv", plain
    yield "one environment and one agent in a Python loop", (python_loop, STEPS), *textbook
    yield "two workers, drift, 2,000 runs, compiled", drift(2000, workers=2), "one worker", drift(2000)
    yield "testbed.py as a whole process", (partial(script, "testbed.py"), 8_000_000), *textbook


def headline() -> Table:
    """Speed against the baselines, in ns an agent-step."""
    rows = []
    for name, (job, size), against, (other, other_size) in jobs():
        ours, theirs = interleaved(job, other, rounds=3)
        ours, theirs = ours / size * 1e9, theirs / other_size * 1e9
        rows.append([name, round(ours, 1), against, round(theirs, 1), round(theirs / ours, 2)])
    return Table(["job", "ns", "against", "its ns", "times as fast"], rows)


SHAPES = {
    "drift, 500,000 runs of 10 steps": (DRIFT, 500_000, 10, {}),
    "drift with drift_every=100": (DRIFT, 2000, 5000, {"drift_every": 100}),
    "reflected": (REFLECTED, 2000, 5000, {}),
    "reflected with drifting_arms=1": (REFLECTED, 2000, 5000, {"drifting_arms": 1}),
    "10,000 fixed arms, 16 runs": ("Bandit10-Stationary-v0", 16, 5000, {"n_arms": 10_000}),
}


def shape(name: str) -> Side:
    (env_id, runs, steps, keywords), agent = SHAPES[name], {"constant": EpsilonGreedy(step_size=0.1)}
    return partial(run, env_id, agent, runs=runs, steps=steps, env_kwargs=keywords, workers=1), runs * steps


def shapes() -> Table:
    """Jobs of other shapes: ns an agent-step of `EpsilonGreedy(step_size=0.1)`."""
    jobs = {name: shape(name) for name in SHAPES}
    rows = [
        [name, round(interleaved(job, rounds=3)[0] / size * 1e9, 1)] for name, (job, size) in jobs.items()
    ]
    return Table(["job", "ns"], rows)


def agents() -> Table:
    """Each agent at ten arms: ns a step through `run`, and as a multiple of `EpsilonGreedy`'s."""
    each = every_agent() | {f"UCB(window={window:,})": UCB(window=window) for window in (10, 1000)}
    rows: dict[str, list[object]] = {name: [name] for name in each}
    for loop in "compiled", "gym":
        job = partial(run, "Bandit10-Bernoulli-v0", runs=2000, steps=2500, loop=loop, workers=1)
        times = interleaved(*(partial(job, {name: agent}) for name, agent in each.items()), rounds=2)
        for name, time in zip(each, times, strict=True):
            rows[name] += [round(time * 200, 1), round(time / times[list(each).index("EpsilonGreedy")], 1)]
    return Table(["agent", "compiled loop", "×", "standard loop", "×"], list(rows.values()))


def stable_baselines() -> Table:
    """A step of 256 environments for Stable-Baselines3, in ns an environment. It needs the `sb3` extra."""
    from stable_baselines3.common.vec_env import DummyVecEnv

    from gym_bandits.sb3 import BanditVecEnv

    envs = BanditVecEnv(DRIFT, 256), DummyVecEnv([partial(gym.make, DRIFT)] * 256)
    for env in envs:
        env.reset()
    ours, theirs = interleaved(*(repeated(partial(env.step, np.zeros(256, int)), 100) for env in envs))
    row = [round(ours / 25_600 * 1e9), round(theirs / 25_600 * 1e9), round(theirs / ours, 1)]
    return Table(["BanditVecEnv", "DummyVecEnv", "times as fast"], [row])


def command() -> Table:
    """Seconds for the full step-size sweep on all cores: bare, and as a command that saves it and reports."""

    def whole() -> None:
        with tempfile.TemporaryDirectory() as out:
            program = Path(sysconfig.get_path("scripts"), "gym-bandits")
            subprocess.run([program, "run", REFLECTED, "--out", out], check=True, capture_output=True)

    agents = {str(size): Greedy(size, initial_value=1) for size in (None, *SWEEP)}
    times = interleaved(partial(run, REFLECTED, agents, runs=500), whole, rounds=2)
    return Table(["run", "gym-bandits run"], [[round(time, 1) for time in times]])


def compiling() -> Table:
    """Seconds that each script's first run spends compiling, on its default loop."""
    scripts = dict.fromkeys(["chapter2.py", "drift.py", "step_size_sweep.py", "testbed.py"], ())
    rows = []
    for name, options in (scripts | {"leaderboard.py": ("--problems", "P1", "drift")}).items():
        with tempfile.TemporaryDirectory() as cache:
            job = partial(script, name, "--runs=2", "--steps=20", *options, NUMBA_CACHE_DIR=cache)
            rows.append([name, round(seconds(job) - seconds(job), 1)])
    return Table(["script", "seconds"], rows)
