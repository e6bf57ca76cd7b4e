"""What a policy knows of its run: its start, its horizon, its history, and its probabilities."""

import copy

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from scipy import special

from bandit_agents import GaussianThompson, Part, Policy, Softmax, Thompson, history, per_arm, variable
from bandit_experiments import run
from support import DRIFT, assert_same_results, play, started

START = 5


class Clock(Part):
    def left(self):
        return self.horizon - self.t


class Commit(Policy):
    """Plays arm 0 for the last three steps."""

    luck = per_arm(0)
    length = variable(lambda self: self.horizon)
    clock = Clock()

    def begin(self):
        for arm in range(self.n_arms):
            self.luck[arm] += START + self.random.uniform(0, 0.01)

    def score(self, arm):
        return -arm if self.clock.left() < 3 else arm + self.luck[arm]


@pytest.mark.parametrize("loop", ["gym", "compiled"])
def test_run_gives_the_horizon(loop):
    results = run(
        DRIFT, {"a": Commit()}, runs=2, steps=9, env_kwargs={"means": [0, 1], "drift_std": 0}, loop=loop
    )
    assert results.final("regret", "a").tolist() == [3, 3]
    assert results.trace("a").actions.tolist() == [1] * 6 + [0] * 3


def test_begin_runs_once_at_each_reset():
    agent = Commit()
    for _ in range(2):
        agent.reset(Discrete(4), seed=0, horizon=20)
        assert (agent.horizon, agent.length, len(set(agent.luck))) == (20, 20, 4)
        assert copy.deepcopy(agent).luck == pytest.approx([5.005] * 4, abs=0.005)
    with pytest.raises(AttributeError, match="horizon="):
        agent.reset(Discrete(4))


def test_globals_are_read_at_the_reset_and_a_bool_is_a_score(monkeypatch):
    class Fixed(Policy):
        def score(self, arm):
            return arm == START

    agent = started(Fixed(), arms=7)
    monkeypatch.setitem(globals(), "START", 1)
    assert (agent.act().tolist(), started(agent, arms=7).act().tolist()) == ([5, 5], [1, 1])


def test_a_horizon_that_was_not_given_is_an_error_only_where_it_is_read():
    class Late(Policy):
        def score(self, arm):
            return self.horizon if self.t > 2 else 0

    class Own(Late):
        horizon: int

    agent = started(Late())
    play(agent, 2)
    with pytest.raises(AttributeError, match=r"Late at step 3: self\.horizon was read, but none was given"):
        agent.act()
    own = Own(7)
    own.reset(Discrete(2), horizon=9)
    assert own.horizon == 7


@pytest.mark.usefixtures("small_parts")
def test_a_batch_leaves_nothing_to_the_next(monkeypatch):
    class Sticky(Policy):
        last = variable(0)
        selection = "softmax"

        def begin(self):
            self.last = self.random.uniform()

        def prepare(self):
            self.last += self.probability[0]

        def score(self, arm):
            return self.last * arm

    whole = run(DRIFT, {"a": Sticky()}, runs=64, steps=5, workers=1)
    monkeypatch.setattr("bandit_experiments.simulation.tasks._even_batch_runs", lambda *_: 16)
    assert_same_results(run(DRIFT, {"a": Sticky()}, runs=64, steps=5, workers=1), whole)


class Recent(Policy):
    rewards = history(maxlen=4)
    pulls = history(int, float)
    by_arm = history(per_arm=True)
    seen = variable(0, size=7)

    def score(self, arm):
        return 0

    def observe(self, arm, reward):
        self.seen[0] = 1 if self.by_arm[arm] else 0
        self.rewards.append(reward)
        self.pulls.append((arm, reward))
        self.by_arm[arm].append(reward)
        self.seen[1] = sum([each for each in self.rewards])  # noqa: C416
        self.seen[2] = np.mean(self.rewards[-3:])
        self.seen[3] = np.mean(self.by_arm[arm])
        self.seen[4] = sum([paid for pulled, paid in self.pulls[1:] if pulled == arm])
        self.seen[5] = sum([index * paid for index, paid in enumerate(self.rewards[::-1])])
        self.seen[6] = sum(self.rewards[:]) + max(self.rewards[:])


@pytest.mark.parametrize("compiled", [True, False])
def test_a_history_is_a_sequence(compiled):
    agent = started(type("Kind", (Recent,), {"compiled": compiled})(), arms=2)
    for arm, reward in (0, 1), (1, 2), (1, 4), (0, 8), (1, 16), (0, 32):
        agent.update([arm, 0], [reward, 0])
    assert agent.seen[0] == pytest.approx([1, 60, 56 / 3, 41 / 3, 40, 16 + 2 * 8 + 3 * 4, 60 + 32])


class Cooling(Softmax):
    heat = variable(1)
    log = history()
    weight = per_arm(0)

    def prepare(self):
        self.heat *= 0.5
        self.log.append(self.heat)

    def score(self, arm):
        return self.values[arm] / self.heat

    def observe(self, arm, reward):
        super().observe(arm, reward)
        self.weight[arm] += self.probability[arm]


def test_looking_at_the_probabilities_changes_nothing():
    watched, alone = started(Cooling(1)), started(Cooling(1))
    for step in range(1, 12):
        assert watched.probabilities() == pytest.approx(special.softmax(watched.values * 2**step, axis=1))
        action = watched.act()
        watched.probabilities()
        assert action.tolist() == alone.act().tolist()
        for agent in watched, alone:
            agent.update(action, [0.1, -0.2])
    assert (watched.weight.tolist(), watched.log) == (alone.weight.tolist(), alone.log)


@pytest.mark.parametrize("kind", [Thompson, GaussianThompson])
def test_random_scores_give_no_probabilities(kind):
    with pytest.raises(TypeError, match=f"{kind.__name__} draws its scores at random"):
        started(kind()).score_probabilities()


def test_softmax_starts_at_its_initial_value():
    agent = started(Softmax(1, 0.5, initial_value=4), arms=2)
    agent.update([0, 0], [0, 0])
    assert agent.probabilities()[0] == pytest.approx(special.softmax([2, 4]))
