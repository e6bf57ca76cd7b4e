"""A method gives what CPython gives for its text, or an error that names the class."""

import math
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from bandit_agents import Policy, history, per_arm, variable

N_ARMS = 150
START = np.random.default_rng(0).normal(size=N_ARMS)
HELPERS = """
def endless(n):
    return endless(n + 1) + 1 if n >= 0 else 0

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def apply(function, x):
    return function(x)
"""


class Base(Policy):
    a, b, n, flags = per_arm(START), per_arm(2), per_arm(10, int), per_arm(False, bool)
    table = per_arm(np.outer(START, START[:9]), size=9)
    out, count = variable(0), variable(0, int)
    past, pairs = history(int), history(int, float)

    def score(self, arm):
        return 0

    def half(self, x):
        return x / 2


def source_of(bodies):
    """Each body is a method, which `observe` picks by the setting `case`. A lone expression is stored."""
    text = f"{HELPERS}\nclass Mine(Base):\n    case: int = 0\n\n    def observe(self, arm, reward):\n"
    text += "".join(f"        if self.case == {i}: self.case{i}(arm, reward)\n" for i in range(len(bodies)))
    for index, body in enumerate(bodies):
        body = body if " = " in body or "= " in body.replace("== ", "") else f"self.out = {body}"
        text += f"    def case{index}(self, arm, reward):\n{textwrap.indent(body, ' ' * 8)}\n"
    return text


def defined(bodies, base=Base, compiled=True):
    scope = {"__name__": "mine", "math": math, "np": np, "Base": base}
    exec(source_of(bodies), scope)
    scope["Mine"].compiled = compiled
    return scope["Mine"]


def played(kind, case):
    agent = kind(case=case)
    agent.reset(Discrete(N_ARMS))
    agent.update(2, 0.5)
    return agent


def in_cpython(body):
    me = defined([body], type("Plain", (SimpleNamespace,), {"half": Base.half}))()
    me.a, me.b, me.n, me.out = START.copy(), np.full(N_ARMS, 2.0), np.full(N_ARMS, 10), 0.0
    me.table = np.outer(START, START[:9])
    me.observe(2, 0.5)
    return me


def assert_as_in_cpython(agent, body):
    expected = in_cpython(body)
    for name in "out", "a", "b", "n":
        np.testing.assert_array_equal(getattr(agent, name), getattr(expected, name), body)


VALUES = [
    "sum([2 ** -k for k in range(1, arm + 2)])",
    "def power(k):\n    return 2 ** -k\nself.out = power(1) + power(arm) + power(arm + 1)",
    "apply(lambda k: 2 ** -k, arm)",
    "pow(arm + 1, -1)",
    "np.round(math.log((60_000 + arm) ** 4), 9)",
    "int(math.log(7 + arm, 3)) + int(math.log(241 + arm, 3))",
    "self.a[arm ** 2]",
    "self.b[:] = [x ** 3 + x ** 2 for x in self.a]",
    "math.floor(2 ** 60 + arm + 1) % 10 + round(reward) + round(arm + reward)",
    "self.a.sum()",
    "np.mean(self.a[arm:40]) + self.a.std() + np.sum([x for x in self.a])",
    "self.b[:] = self.table.sum(axis=1) + self.table.sum(axis=0)[arm]",
    "max([reward, math.nan, 2.0]) + min(reward, math.nan)",
    "self.a = self.a * 0.5 + self.b",
    "self.a += self.a[::-1]",
    "self.a[:] = self.a[::-1]",
    "self.n[arm] = 8 * reward\nself.n *= arm",
    "fibonacci(10 + arm)",
    "if reward > 5:\n    k = 1\nself.out = sum([k for k in range(arm + 2)])",
    "sum([super(Mine, self).half(k) for k in range(arm + 2)])",
]

ERRORS = {
    "if reward > 5:\n    bonus = 1.0\nself.out = bonus": UnboundLocalError,
    "def f(k):\n    if k == 0:\n        x = 1\n    return x\nself.out = sum([f(k) for k in range(arm)])": (
        UnboundLocalError
    ),
    "7 // (arm - 2)": ZeroDivisionError,
    "7 % (arm - 2)": ZeroDivisionError,
    "divmod(7, arm - 2)[0]": ZeroDivisionError,
    "(self.n // (arm - 2))[0]": ZeroDivisionError,
    "int(math.inf * reward)": OverflowError,
    "round(math.nan * reward)": ValueError,
    "self.n[arm] *= 0.99": ValueError,
    "self.n[:] = self.a": ValueError,
    "self.count = reward": ValueError,
    "self.flags[arm] = reward": ValueError,
    "self.out = 0; self.n.fill(reward)": ValueError,
    "self.out = 0; self.past.append(reward)": ValueError,
    "self.out = 0; self.pairs.append((reward, arm))": ValueError,
    "self.n[arm] * 2 ** 62": OverflowError,
    "self.n *= 2 ** 62": OverflowError,
    "self.n[:] = 2 ** 62; self.out = self.n.sum()": OverflowError,
    "endless(arm)": RecursionError,
}
TOO_LARGE = [
    "arm << 62",
    "apply(lambda k: k * 2 ** 62, arm)",
    "sum([2 ** 62 + k for k in range(arm)])",
    "2 ** 53 + arm - 1 > 2.0 ** 53",
    "math.floor(1e30 * reward)",
]
ONLY_IN_PYTHON = [
    "self.a, self.b = self.b, self.a",
    "old = self.a\nself.a = self.a * 2\nself.out = old[0]",
    "self.a = self.a[::-1]",
    "(self.a[0] > -9) + (self.a[1] > -9)",
    "~(self.a[0] > -9)",
    "round(2.675 + arm - 2, 2)",
]


@pytest.fixture(scope="module", params=[True, False], ids=["compiled", "interpreted"])
def compiled(request):
    return request.param


def test_values_are_those_of_cpython(compiled):
    kind = defined(VALUES, compiled=compiled)
    for case, body in enumerate(VALUES):
        assert_as_in_cpython(played(kind, case), body)


def test_errors_name_the_class(compiled):
    kind = defined(list(ERRORS), compiled=compiled)
    for case, error in enumerate(ERRORS.values()):
        with pytest.raises(error, match="Mine"):
            played(kind, case)


def test_a_whole_number_that_is_too_large_gives_its_line():
    kind, lines = defined(TOO_LARGE), source_of(TOO_LARGE).splitlines()
    for case, body in enumerate(TOO_LARGE):
        line = 1 + lines.index(f"        self.out = {body}")
        with pytest.raises(OverflowError, match=rf"Mine\.case{case}, line {line}\)"):
            played(kind, case)


@pytest.mark.parametrize("body", ONLY_IN_PYTHON)
def test_what_would_differ_is_refused_and_works_uncompiled(body):
    with pytest.raises(TypeError, match=r"(?s)Mine cannot be compiled.*line \d+.*write"):
        played(defined([body]), 0)
    assert_as_in_cpython(played(defined([body], compiled=False), 0), body)


@pytest.mark.parametrize("body", ["self.n *= 0.99", "self.a = self.b", "len(range(5 * reward))"])
def test_what_has_no_right_value_is_an_error(body, compiled):
    with pytest.raises((TypeError, ValueError), match="Mine"):
        played(defined([body], compiled=compiled), 0)


def test_builtins_take_a_history(compiled):
    body = "self.past.append(arm); self.past.append(5); self.out = 10 * sum(self.past) + max(self.past)"
    assert played(defined([body], compiled=compiled), 0).out == 75
