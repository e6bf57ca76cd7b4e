"""Random method bodies, compiled, against the same text in CPython on plain NumPy arrays.

GENERATED_BODIES sets how many there are, and GENERATED_SEED which.
"""

import math
import os
import random
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from bandit_agents import Policy, per_arm, variable

IN_A_CLASS, N_ARMS = 12, 11
FIRST_SEED = int(os.environ.get("GENERATED_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + math.ceil(int(os.environ.get("GENERATED_BODIES", "12")) / IN_A_CLASS))
CALLS = [(arm, reward) for arm in (0, 1, 2, 7) for reward in (0.0, 0.5, -2.5, 1 / 3, 3e9)]
START = {"a": np.sin(np.arange(N_ARMS)), "n": np.arange(N_ARMS) - 3, "total": 0.25, "count": 4}

# <name> stands for one of that name's forms. The first few lead no deeper.
LEAVES = {"int": 8, "float": 7, "bool": 2, "step": 8}
FORMS = {
    "int": """arm; i; j; 3; -7; 2; int(self.n[arm]); self.count; 3037000500; 2 ** 62; <int> + <int>;
        <int> - <int>; <int> * <int>; <int> // <int>; <int> % <int>; -<int>; abs(<int>); <int> ** 2;
        <int> << arm; <int> >> arm; <int> & <int>; <int> ^ <int>; min(<int>, <int>); int(<float>);
        round(<float>); math.floor(<float>); math.ceil(<float>); <int> if <bool> else <int>; <int> + <bool>;
        sum([<int> * k for k in range(arm)]); divmod(<int>, <int>)[1]; self.n.sum(); self.n[<int> % 11];
        (lambda j: <int>)(<int>); len([i for i in range(arm) if <bool>]); <int> or <int>""",
    "float": """reward; x; y; 0.1; -1.5; self.a[arm]; self.total; <float> + <float>; <float> - <int>;
        <float> * <float>; <int> * <float>; <float> / (abs(<float>) + 1); <int> / (abs(<int>) + 1);
        <float> // 0.3; <float> % -0.7; <float> ** 3; abs(<float>) ** 0.3; 2 ** -(arm + 1);
        pow(1.5, arm); math.sqrt(abs(<float>)); max(<float>, <float>); min([<float>, <float>]); math.nan;
        float(<int>); self.a.sum(); np.mean(self.a[arm:]); self.a.var(); <float> if <bool> else <float>;
        sum([self.a[k] * <float> for k in range(arm)]); max([<float> - k for k in range(3)]);
        (lambda x: <float>)(<float>); <float> * <bool>; self.a[<int> % 11 - 11]""",
    "bool": """arm > 1; reward < 0.4; <int> < <int>; <int> == <float>; <float> >= <float>; not <bool>;
        <bool> and <bool>; <bool> or <bool>; <float> < <int> <= <int>; <int> in (0, 2, 3)""",
    "step": """i = <int>; j += <int>; x = <float>; y *= <float>; self.a[arm] += <float>; self.n[arm] = <int>;
        self.total = <float>; self.count = <int>; i, j = j, <int>; self.n[arm] = <float>; self.a *= <float>;
        self.a[0], self.a[arm] = self.a[arm], <float>; self.a[1:] = self.a[:-1]; self.a -= self.a[::-1];
        self.n += <int>; self.a[:] = self.a * <float> + self.n; if <bool>:|<block>; if <bool>:|<block>;
        if <bool>:|<block>|else:|<block>; for i in range(arm):|<block>; for x in self.a[:arm]:|<block>;
        for _ in range(3):|<block>|    if <bool>:|        break;
        if <bool>:|    late# = <float>|if <bool>:|    y = late#;
        def inner#(i):|    if <bool>:|        return <float>|    return <float>|x = inner#(<int>)""",
}
FORMS = {name: [form.strip() for form in forms.split(";")] for name, forms in FORMS.items()}


def generated(rng, name, depth):
    if name == "block":
        return textwrap.indent("\n".join(generated(rng, "step", depth) for _ in range(2)), "    ")
    form = rng.choice(FORMS[name][: LEAVES[name] if depth <= 0 else None])
    form = form.replace("|", "\n").replace("#", str(rng.randrange(10**6)))
    for inner in (*FORMS, "block"):
        head, *tails = form.split(f"<{inner}>")
        form = head + "".join(generated(rng, inner, depth - rng.choice((1, 1, 2))) + each for each in tails)
    return form if name == "step" else f"({form})"


def body_from(rng):
    steps = [generated(rng, "step", 2) for _ in range(2)]
    start, end = (
        "i, j, x, y = arm - 1, 5, reward, 0.75",
        "self.a[9], self.a[10], self.n[9], self.n[10] = x, y, i, j",
    )
    return "\n".join([start, *steps, end])


class Memory(Policy):
    a, n = per_arm(START["a"]), per_arm(START["n"], int)
    total, count = variable(START["total"]), variable(START["count"], int)

    def score(self, arm):
        return 0


def class_with(bodies, base):
    text = "class Generated(Base):\n    case: int = 0\n    def observe(self, arm, reward):\n"
    text += "        self.a[:], self.n[:], self.total, self.count = a, n, total, count\n"
    text += "".join(f"        if self.case == {i}: self.case{i}(arm, reward)\n" for i in range(len(bodies)))
    for index, body in enumerate(bodies):
        text += f"    def case{index}(self, arm, reward):\n{textwrap.indent(body, ' ' * 8)}\n"
    scope = {"__name__": "generated", "math": math, "np": np, "Base": base, **START}
    exec(text, scope)
    return scope["Generated"]


def outcome(me, method, arm, reward):
    try:
        method(arm, reward)
    except (ArithmeticError, ValueError, NameError) as error:
        return error
    return {name: np.array(getattr(me, name)).tolist() for name in START}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_body_gives_what_cpython_gives_or_an_error(seed):
    rng = random.Random(seed)
    bodies = [body_from(rng) for _ in range(IN_A_CLASS)]
    agent, plain, same = class_with(bodies, Memory)(), class_with(bodies, SimpleNamespace), 0
    agent.reset(Discrete(N_ARMS))
    for agent.case, body in enumerate(bodies):
        for call in CALLS:
            me = plain(case=agent.case, a=np.zeros(N_ARMS), n=np.zeros(N_ARMS, int))
            with np.errstate(all="ignore", divide="raise"):
                expected = outcome(me, me.observe, *call)
            got = outcome(agent, agent.update, *call)
            context = f"{call} gave {got!r} for {expected!r} in\n{body}"
            if isinstance(got, Exception):
                is_our_limit = isinstance(got, OverflowError) or "only a whole number" in str(got)
                assert "Generated" in str(got), context
                assert is_our_limit or isinstance(expected, Exception), context
            elif "out of range" not in repr(expected):  # Python's error for a float power that is infinite
                assert not isinstance(expected, Exception), context
                np.testing.assert_equal(got, expected, context)
                same += 1
    assert same > len(bodies) * len(CALLS) / 5
