"""What the tests share. Environments and agents are found, not listed, so a new one is covered at once."""

import dataclasses
import inspect
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import bandit_agents
from gym_bandits.registry import BUILT_IN

ROOT = Path(__file__).parent.parent

STATIONARY, DRIFT, REFLECTED = "Bandit10-Stationary-v0", "Bandit10-Drift-v0", "Bandit10-ReflectedBernoulli-v0"
ENV_IDS = list(BUILT_IN)

# Quick to raise an alarm, so that short tests meet restarts.
DETECTORS = {
    "UCB": [bandit_agents.GLR(1, 0.05, "all")],
    "KLUCB": [bandit_agents.GLR(0.9, 0.05)],
    "Thompson": [bandit_agents.CUSUM(10, 0.1, 2.5, 0.05)],
    "GaussianThompson": [bandit_agents.WindowTest(20, 4.5, 0.05)],
}


def _examples(kind):
    fields = {field.name: field for field in dataclasses.fields(kind)}
    required = {name: 0.2 for name, field in fields.items() if field.default is dataclasses.MISSING}
    extras = {"window": 17, "discount": 0.95, "step_size": bandit_agents.Polynomial(0.7)}
    yield kind(**required)
    for name, value in extras.items():
        if name in fields and fields[name].default is None:
            yield kind(**required, **{name: value})
    if "share" in fields:
        yield kind(**required, share=0.001)
    for detector in DETECTORS.get(kind.__name__, ()):
        yield kind(**required, restart=detector)


KINDS = [
    kind
    for kind in vars(bandit_agents).values()
    if inspect.isclass(kind) and issubclass(kind, bandit_agents.Policy) and not inspect.isabstract(kind)
]
AGENTS = {repr(agent): agent for kind in KINDS for agent in _examples(kind)}

each_env = pytest.mark.parametrize("env_id", ENV_IDS)


def batch(runs, arms):
    return gym.spaces.MultiDiscrete([arms] * runs)


def started(agent, runs=2, arms=3):
    agent.reset(batch(runs, arms), seed=0)
    return agent


def play(agent, steps):
    actions = []
    for step in range(steps):
        actions.append(agent.act().tolist())
        agent.update(actions[-1], [step % 5 / 4] * agent.n_runs)
    return actions


def endless(env_id):
    """The keywords for an episode that outlasts any test."""
    return {"max_episode_steps": -1} | ({"horizon": 10**9} if env_id == "Bandit-Table-v0" else {})


def true_values(env_id, runs, steps, seed=0, **keywords):
    """[step, run, arm], with the start as step 0."""
    env = gym.make_vec(env_id, runs, **endless(env_id) | keywords)
    start = env.reset(seed=seed)[1]["true_values"]
    return np.array([start] + [env.step(np.zeros(runs, int))[4]["true_values"] for _ in range(steps)])


def assert_identical(first, second):
    """Equal in type, shape and every bit, however deeply nested."""
    assert type(first) is type(second)
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        for key in first:
            assert_identical(first[key], second[key])
    elif isinstance(first, tuple | list) or getattr(first, "dtype", None) == np.dtype(object):
        for pair in zip(first, second, strict=True):
            assert_identical(*pair)
    else:
        np.testing.assert_array_equal(first, second, strict=True)


def assert_same_results(first, second, agents=None):
    """Each run to the bit; means and intervals to rounding."""
    assert first.metrics == second.metrics
    for agent in agents or first.agents:
        for metric in first.metrics:
            assert_identical(first.final(metric, agent), second.final(metric, agent))
            np.testing.assert_allclose(first.curve(metric, agent), second.curve(metric, agent), 1e-9, 1e-9)


def assert_mean(values, expected, own_error=0.0):
    """The mean is within four standard errors of a reference, plus the reference's own error."""
    assert np.mean(values) == pytest.approx(
        expected, abs=4 * np.std(values) / np.size(values) ** 0.5 + own_error
    )


def python(*arguments, **options):
    """Run Python in a new process, and return what it printed."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


COMMAND = shutil.which("gym-bandits", path=sysconfig.get_path("scripts"))


def command(*arguments, status=0, quiet=True, **options):
    """Run the installed command, and return what it printed: to stderr if it fails or is not `quiet`."""
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    if status or not quiet:
        assert "Traceback" not in done.stderr
        return done.stderr
    assert done.stderr == ""
    return done.stdout
