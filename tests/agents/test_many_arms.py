"""Scores that change only for the pulled arm give the same runs as a scan of all arms."""

import math

import pytest
from gymnasium.spaces import Discrete
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import EpsilonGreedy, Greedy, variable
from bandit_agents.machinery import linker
from bandit_agents.machinery.locality import scores_are_local
from bandit_experiments import run
from support import assert_same_results, batch


class Scanning(EpsilonGreedy):
    def score(self, arm):
        return self.values[arm] + 0 * self.t


@given(
    arms=st.sampled_from([100, 128, 129, 300]), seed=st.integers(0, 99), start=st.sampled_from([0, 0.5, 1])
)
def test_ties_and_all_break_as_in_a_scan(arms, seed, start):
    sizes = {"runs": 5, "steps": 400, "seed": seed, "env_kwargs": {"n_arms": arms}}
    tree, scan = (
        run("Bandit10-Bernoulli-v0", {"a": kind(0.1, None, start)}, **sizes)
        for kind in (EpsilonGreedy, Scanning)
    )
    assert_same_results(tree, scan)


def test_a_replay_a_reset_and_a_write_to_the_memory_all_count():
    agent = Greedy()
    for best in 7, 90:
        agent.reset(batch(2, 100), seed=0)
        agent.act()
        for arm, reward in (best, 2), (3, 3), (3, -3):
            agent.update([arm] * 2, [reward] * 2)
        assert agent.act().tolist() == [best] * 2
    values = agent.values
    agent.act()
    values[:, 50] = 9
    assert agent.act().tolist() == [50] * 2


def test_a_score_may_move_with_the_step_and_a_nan_is_named():
    class Moving(Greedy):
        def score(self, arm):
            return -abs(arm - self.t)

    class Spoilt(Greedy):
        def score(self, arm):
            return math.sqrt(self.values[arm])

    moving, spoilt = Moving(), Spoilt()
    for agent in moving, spoilt:
        agent.reset(Discrete(100))
        agent.act(), agent.update(9, -1.0)
    assert moving.act() == 2
    with pytest.raises(ValueError, match=r"Spoilt\.score gave NaN.* arm 9"):
        spoilt.act()


def spill(policy, arm):
    policy.values[arm] = 0


@pytest.mark.parametrize(
    ("method", "body", "is_local"),
    [
        ("unused(self)", "pass", True),
        ("observe(self, arm, reward)", "self.values[arm] += 0.1 * (reward - self.values[arm])", True),
        ("observe(self, arm, reward)", "super().observe(arm, min(max(reward, -1), 1))", True),
        ("observe(self, arm, reward)", "super().observe(arm, 1 if reward > 0 else 0)", True),
        ("observe(self, arm, reward)", "self.total += reward; self.put_at(arm, self.total)", True),
        ("score(self, arm)", "return self.values[arm] + self.epsilon / (1 + self.counts[arm])", True),
        ("pick(self, best)", "return best if self.values[best] > 0 else 0", True),
        ("begin(self)", "self.values[:] = 1", True),
        ("score(self, arm)", "return self.values[arm] * self.t", False),
        ("score(self, arm)", "return self.values[arm] + self.random.uniform()", False),
        ("score(self, arm)", "return self.values[arm] + self.total", False),
        ("score(self, arm)", "return self.values[arm - 1]", False),
        ("score(self, arm)", "return self.values[arm] / self.counts.sum()", False),
        ("score(self, arm)", "return sum([self.values[arm] for arm in range(2)])", False),
        ("score(self, arm)", "return super().score(arm // 2)", False),
        ("observe(self, arm, reward)", "self.values[0 if reward else arm] = reward", False),
        ("observe(self, arm, reward)", "self.values *= 0.9", False),
        ("observe(self, arm, reward)", "values = self.values; values[0] = reward", False),
        ("observe(self, arm, reward)", "arm = 0; super().observe(arm, reward)", False),
        ("observe(self, arm, reward)", "super().observe(arm or 1, reward)", False),
        ("observe(self, arm, reward)", "super().observe(arm, reward); self.put_at(arm - 1, 0)", False),
        ("observe(self, arm, reward)", "super().observe(arm, reward); spill(self, 0)", False),
        ("observe(self, arm, reward)", "super().observe(arm, reward); Greedy.observe(self, 0, 0)", False),
        ("age(self, arm)", "self.values[arm] *= 0.9", False),
        ("pick(self, best)", "self.put_at(best, 0); return best", False),
    ],
)
def test_locality_is_worked_out_from_the_code(method, body, is_local, monkeypatch):
    class Base(EpsilonGreedy):
        local_scores = True  # which means nothing
        total = variable(0)

        def put_at(self, where, value):
            self.values[where] = value

    scope = {**globals(), "Base": Base}
    exec(f"class Mine(Base):\n def {method}: {body}", scope)
    answers = []

    def note(layouts):
        answers.append(scores_are_local(layouts))
        raise InterruptedError  # before anything is compiled

    monkeypatch.setattr(linker, "scores_are_local", note)
    with pytest.raises(InterruptedError):
        scope["Mine"]().reset(Discrete(100))
    assert answers == [is_local]
