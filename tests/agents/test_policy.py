"""A user's policy: what its methods may do, and what it is told when they go wrong."""

import copy
import math
import pickle
from collections import deque
from math import log as ln
from types import ModuleType

import numba
import numpy as np
import pytest
from scipy import special

from bandit_agents import EpsilonGreedy, Greedy, Part, Policy, history, per_arm, value_at, variable
from bandit_experiments import run
from policies import MOSS, USERS, CusumUCB
from support import DRIFT, REFLECTED, assert_same_results, batch, play, started


def test_moss_plays_its_highest_bound():
    agent, rewards, noise = started(MOSS(horizon=300)), [[], [], []], np.random.default_rng(0)
    for _ in range(400):
        bounds = [
            np.mean(paid) + math.sqrt(max(math.log(100 / len(paid)), 0) / len(paid)) if paid else math.inf
            for paid in rewards
        ]
        arm = agent.act()[0]
        assert bounds[arm] == pytest.approx(max(bounds), rel=1e-12)
        rewards[arm].append(noise.normal(arm / 10))
        agent.update([arm, 0], [rewards[arm][-1], 0])
    assert agent.counts.tolist() == [[*map(len, rewards)], [400, 0, 0]]


def test_cusum_ucb_restarts_when_plain_python_does():
    agent, noise = started(CusumUCB()), np.random.default_rng(0)
    rewards, sums, restarts = [[], [], []], np.zeros((3, 2)), 0
    for _ in range(500):
        arm, reward = agent.act()[0], noise.normal(0, 0.5)
        agent.update([arm, 0], [reward, 0])
        surprise = reward - np.mean(rewards[arm] or [0])
        sums[arm] = np.maximum(0, sums[arm] + [surprise - 0.1, -surprise - 0.1])
        rewards[arm].append(reward)
        if sums.max() > 2:
            rewards, sums, restarts = [[], [], []], np.zeros((3, 2)), restarts + 1
        assert agent.values[0] == pytest.approx([np.mean(paid or [0]) for paid in rewards])
    assert agent.restarts.tolist() == [restarts, 0]
    assert restarts > 3


def test_both_loops_agree():
    assert_same_results(*(run(REFLECTED, USERS, runs=37, steps=300, loop=way) for way in ("gym", "compiled")))


SCALE, TABLE, PAIR = 3, np.array([1.0, 2.0, 4.0]), (5, 6)
tools = ModuleType("tools")
tools.OFFSET, tools.halve = 7, lambda x: x / 2


def scaled(x, by=2, plus=0.0):
    return SCALE * x * by + plus


def halving(n):
    return 2**-n


@numba.njit
def cubed(x):
    return x**3


class Everything(Policy):
    mode: str = "wide"
    limit: int | None = None
    weights: tuple = (1, 2, 3)
    rate: object = 0.5
    UNIT = 10
    counts = per_arm([1, 2, 3], int)
    seen = variable(0, size=20)

    def score(self, arm):
        return 0

    def observe(self, arm, reward):
        for index, value in enumerate(
            (
                float(self.t + self.n_arms + self.UNIT),
                float(self.counts.sum() + self.counts.argmax()),
                np.sqrt(reward) + np.tanh(reward) + math.cos(reward) + ln(reward) + math.log(reward, 2),
                scaled(reward) + scaled(reward, plus=1.0, by=4),
                cubed(reward) + TABLE[arm] + PAIR[1],
                tools.halve(reward) + tools.OFFSET,
                self.shifted(reward) + self.shifted(reward, by=5.0),
                self.mean_count + self.doubled(x=reward),
                (self.t + 1) ** -2 + 2**-arm + halving(arm) + 2**arm,
                1.0 if self.mode == "wide" else 2.0,
                -1.0 if self.limit is None else 1.0 * self.limit,
                1.0 * self.weights[arm] + value_at(self.rate, self.t),
                1.0 * sum([self.counts[other] for other in range(self.n_arms) if other != arm]),
            )
        ):
            self.seen[index] = value

    def shifted(self, x, by=1.0):
        return x + by

    @property
    def mean_count(self):
        return self.counts.mean()

    @staticmethod
    def doubled(x):
        return 2 * x


def test_what_works_inside_a_method():
    agent = started(Everything(rate=lambda t: t / 4))
    agent.update([2, 0], [4, 1])
    functions = 2 + math.tanh(4) + math.cos(4) + math.log(4) + 2
    assert agent.seen[0, :13] == pytest.approx([14, 8, functions, 73, 74, 9, 14, 10, 4.75, 1, -1, 3.25, 3])


class Base(Policy):
    total = variable(0)

    def score(self, arm):
        return 0

    def observe(self, arm, reward):
        self.total = 10 * self.total + 1

    @property
    def digit(self):
        return 1


class Left(Base):
    def observe(self, arm, reward):
        super().observe(arm, reward)
        self.total = 10 * self.total + self.digit

    @property
    def digit(self):
        return super().digit + 1


class Right(Base):
    def observe(self, arm, reward):
        super(Right, self).observe(arm, reward=reward)  # noqa: UP008
        self.total = 10 * self.total + 3


class Both(Left, Right):
    def observe(self, arm, reward):
        super().observe(arm, reward)
        Base.observe(self, arm, reward)
        Right.observe(self, arm, reward)

    def pick(self, best):
        return super().pick(best) * 0


def test_super_in_each_form_follows_pythons_order():
    agent = started(Both())
    agent.update(agent.act(), [0, 0])
    assert agent.total.tolist() == [132_1_13] * 2


def test_a_super_that_skips_a_class_is_refused():
    class Skipping(Left):
        def observe(self, arm, reward):
            super(Left, self).observe(arm, reward)

    with pytest.raises(TypeError, match=r"Skipping .*test_policy.py\", line \d+: Write super\(\)\.name"):
        started(Skipping())


class Sour(EpsilonGreedy):
    def observe(self, arm, reward):
        super().observe(arm, -reward)


class SourByName(EpsilonGreedy):
    def observe(self, arm, reward):
        EpsilonGreedy.observe(self, arm, -reward)


@pytest.mark.parametrize("kind", [Sour, SourByName])
def test_a_subclass_of_a_built_in_agent_stays_compiled(kind):
    problem = {"means": [0, 9], "drift_std": 0}
    results = run(
        DRIFT, {"a": kind(0, initial_value=9)}, runs=2, steps=50, env_kwargs=problem, loop="compiled"
    )
    assert results.final("regret", "a").tolist() == [49 * 9] * 2


class Recent(Part):
    keep: int = 3
    rewards = history(per_arm=True, maxlen="keep")

    def mean_after(self, arm, reward):
        self.rewards[arm].append(reward)
        total = 0.0
        for index in range(len(self.rewards[arm])):
            total += self.rewards[arm][index]
        return total / len(self.rewards[arm])


class Remembering(Policy):
    recent: Recent = Recent()
    means = per_arm(0, size=2)
    pulls = history(int, float)
    selection = "softmax"

    def score(self, arm):
        return self.means[arm, 0]

    def observe(self, arm, reward):
        self.means[arm, 0] = self.recent.mean_after(arm, reward)
        self.means[arm, 1] = self.probability[arm]
        self.pulls.append((arm, reward))
        if self.t % 7 == 0:
            self.pulls.popleft()


def test_histories_parts_and_probabilities_survive_read_only_arrays():
    agent, recent, pulls = started(Remembering(Recent(5))), [deque(maxlen=5) for _ in range(3)], deque()
    for t in range(1, 100):
        probabilities, arm = special.softmax([np.mean(paid or [0]) for paid in recent]), t * t % 5 % 3
        agent.update([0, arm], [0, math.sin(t)])
        recent[arm].append(math.sin(t)), pulls.append((arm, math.sin(t)))
        if t % 7 == 0:
            pulls.popleft()
        assert agent.means[1, arm] == pytest.approx([np.mean(recent[arm]), probabilities[arm]])
    assert agent.pulls[1] == list(pulls)
    arrays = []  # they come back read-only, as from joblib
    pickled = pickle.dumps(agent, protocol=5, buffer_callback=arrays.append)
    twins = pickle.loads(pickled, buffers=[bytes(array.raw()) for array in arrays]), copy.copy(agent)
    assert play(twins[0], 300) == play(twins[1], 300) == play(agent, 300)


def test_log_and_exp_have_13_digits_and_numpys_ends():
    class Calculator(Policy):
        x = variable(0)
        results = variable(0, size=5)

        def score(self, arm):
            x = self.x
            self.results[:] = math.log(x), np.log(x), math.exp(x), np.exp(x), math.sqrt(x)
            return 0

    ends = [0, -0.0, -1, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 1.7e308, 709.78, 709.79, -745, -746]
    near_one = 1 + np.outer([-1, 1], np.geomspace(1e-16, 0.5, 200)).ravel()
    x = np.concatenate([ends, near_one, np.geomspace(1e-323, 1e308, 2000), np.linspace(-750, 712, 9000)])
    agent = started(Calculator(), runs=x.size)
    agent.x = x
    agent.act()
    with np.errstate(all="ignore"):
        expected = np.transpose([np.log(x), np.log(x), np.exp(x), np.exp(x), np.sqrt(x)])
    np.testing.assert_allclose(agent.results, expected, rtol=1e-13, atol=5e-324)


def test_no_edit_in_one_process_gives_old_numbers(monkeypatch):
    class Edited(Greedy):
        def observe(self, arm, reward):
            self.values[arm] = scaled(TABLE[0]) + tools.OFFSET

    def learnt():
        agent = started(Edited())
        agent.update([0, 0], [0, 0])
        return agent.values[0, 0]

    assert learnt() == 13
    monkeypatch.setitem(globals(), "SCALE", 4)
    assert learnt() == 15
    monkeypatch.setitem(globals(), "TABLE", 2 * TABLE)
    assert learnt() == 23
    TABLE[0] = 3
    assert learnt() == 31
    monkeypatch.setattr(tools, "OFFSET", 0)
    assert learnt() == 24
    monkeypatch.setattr(scaled, "__defaults__", (1, 0.0))
    assert learnt() == 12
    monkeypatch.setitem(globals(), "scaled", lambda x: -x)
    assert learnt() == -3


class Faulty(Policy):
    index: int = 0
    rating: float = 0
    choice: float = 0
    values = per_arm(0)

    def score(self, arm):
        return self.values[self.index] + (math.log(self.rating) if self.rating else 0)

    def pick(self, best):
        if self.choice != 99:
            return self.choice
        return None


@pytest.mark.parametrize("loop", ["gym", "compiled"])
@pytest.mark.parametrize(
    ("agent", "error", "message"),
    [
        (Faulty(index=10), IndexError, "Faulty used an index out of range at step 1"),
        (Faulty(index=-11), IndexError, "Faulty used an index out of range"),
        (Faulty(rating=-1), ValueError, r"Faulty\.score gave NaN"),
        *((Faulty(choice=arm), ValueError, r"Faulty\.pick returned no arm") for arm in (-1, -3, 0.5, 10, 99)),
    ],
)
def test_an_error_names_the_agent(agent, error, message, loop):
    with pytest.raises(error, match=message):
        run(DRIFT, {"a": agent}, runs=40, steps=2, loop=loop)


def test_whole_arrays_are_assigned_in_place_and_a_negative_power_is_a_fraction():
    class Halving(Policy):
        values, weights = per_arm(8), per_arm(0)

        def score(self, arm):
            return 0

        def observe(self, arm, reward):
            self.values *= 0.5
            self.weights = self.values + 2 ** (arm - self.t)

    agent = Halving()
    agent.reset(batch(2, 2))
    agent.update([0, 1], [0, 0]), agent.update([0, 1], [0, 0])
    assert agent.weights.tolist() == [[2.25, 2.25], [2.5, 2.5]]
