"""Code that cannot be compiled gets a short message, with the user's line and what to write."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from scipy import stats

from bandit_agents import EpsilonGreedy, Greedy
from bandit_experiments import run
from support import DRIFT


def uses_scipy(x):
    return stats.norm.cdf(x)  # scipy


class Uncompilable(Greedy):
    fault: str = ""
    notes: dict = None

    def __post_init__(self):
        self.table = np.zeros(2)

    def observe(self, arm, reward):
        self.values[arm] = reward
        if self.fault == "scipy":
            self.values[arm] = uses_scipy(reward)
        if self.fault == "typo":
            self.valeus[arm] = reward  # typo
        if self.fault == "undeclared":
            self.last = reward  # undeclared
        if self.fault == "setting":
            self.initial_value = reward  # setting
        if self.fault == "numpy":
            self.values[arm] = np.random.normal()  # noqa: NPY002  # numpy
        if self.fault == "random":
            self.values[arm] = random.gauss(0, 1)  # random
        if self.fault == "name":
            self.values[arm] = missing  # noqa: F821  # name
        if self.fault == "dict":
            self.values[arm] = self.notes[arm]  # dict
        if self.fault == "arguments":
            self.values[arm] = self.score(arm, 1)  # arguments
        if self.fault == "array":
            self.Q = np.zeros(self.n_arms)  # array
        if self.fault == "array_from_init":
            self.table[arm] += reward  # array_from_init
        if self.fault == "draw":
            self.values[arm] = self.random.random()  # draw
        if self.fault == "probability":
            self.values[arm] = self.probability[arm]  # probability


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("scipy", "norm"),
        ("typo", "valeus"),
        ("undeclared", "last = per_arm(0) or variable(0)"),
        ("setting", "variable"),
        ("numpy", "self.random"),
        ("random", "self.random"),
        ("name", "missing"),
        ("dict", "notes"),
        ("arguments", "argument"),
        ("array", "Q = per_arm(0)"),
        ("array_from_init", "per_arm(0)"),
        ("draw", "uniform"),
        ("probability", "softmax"),
    ],
)
def test_what_cannot_be_compiled_gets_a_short_message_with_its_line(fault, cause):
    assert_explained(Uncompilable(fault=fault, notes={0: 1}), fault, cause)


class Printing(Greedy):
    def observe(self, arm, reward):
        print(f"{arm} paid {reward:.2f}")  # format
        super().observe(arm, reward)


def test_an_f_string_gets_the_form_of_print_that_works():
    assert_explained(Printing(), "format", 'print("arm", arm)')


def assert_explained(agent, mark, cause):
    lines = Path(__file__).read_text("utf-8").splitlines()
    line = 1 + next(index for index, text in enumerate(lines) if text.endswith(f"  # {mark}"))
    with pytest.raises(TypeError) as raised:
        agent.reset(Discrete(2))
    message = str(raised.value)
    for part in type(agent).__name__, f'"{__file__}", line {line}:', cause, "compiled = False":
        assert part in message
    assert len(message) < 450


def test_an_unknown_keyword_gets_the_settings():
    with pytest.raises(
        TypeError, match=r"EpsilonGreedy has no setting 'alpha'.*epsilon, step_size, initial_value"
    ):
        EpsilonGreedy(alpha=0.1)


def test_run_asks_for_an_id_in_place_of_an_environment():
    with pytest.raises(TypeError, match=f"{DRIFT}.*env_kwargs"):
        run(gymnasium.make(DRIFT), {"a": Greedy()})
