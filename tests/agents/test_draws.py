"""`self.random`: every draw is a true one, wherever it is made."""

import numpy as np
import pytest
from scipy import stats

from bandit_agents import Policy, Thompson, per_arm, variable
from bandit_experiments import run
from support import assert_same_results, batch, play, started


class Drawing(Policy):
    a: float = 1
    b: float = 1
    drawn = per_arm(0, size=30)

    def draw(self, arm, first):
        self.drawn[arm, first] = self.random.normal()
        self.drawn[arm, first + 1] = self.random.normal()
        self.drawn[arm, first + 2] = self.random.uniform()
        self.drawn[arm, first + 3] = self.random.beta(self.a, self.b)
        self.drawn[arm, first + 4] = self.random.integer(7)
        return 0

    def prepare(self):
        self.draw(0, 0)

    def score(self, arm):
        return self.draw(arm, 5)

    def pick(self, best):
        return self.draw(0, 10)

    def age(self, arm):
        self.draw(arm, 15)

    def observe(self, arm, reward):
        self.draw(arm, 20)

    def observe_each(self, arm, pulled, reward):
        self.draw(arm, 25)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (0.05, 3), (7, 0.6), (40, 2.5)])
def test_draws_in_every_method_have_their_distributions_and_are_unrelated(a, b):
    agent, steps = started(Drawing(a, b), runs=20_000, arms=2), []
    for _ in range(2):
        play(agent, 1)
        drawn = agent.drawn.reshape(-1, 2, 6, 5)
        steps += [drawn[:, 0].copy(), drawn[:, 1, 1::2].copy()]
    draws = np.concatenate(steps, axis=1)  # [run, place, kind]
    for place in draws.transpose(1, 2, 0):
        for values, law in zip(
            place, [stats.norm, stats.norm, stats.uniform, stats.beta(a, b)], strict=False
        ):
            assert stats.kstest(values, law.cdf).pvalue > 1e-5
        assert stats.chisquare(np.bincount(place[4].astype(int)), [20_000 / 7] * 7).pvalue > 1e-5
    related = stats.spearmanr(draws.reshape(20_000, -1)).statistic
    assert np.abs(np.triu(related, 1)).max() < 5 / 20_000**0.5


class Shaped(Policy):
    shape: float = 1
    count: int = 3
    drawn = variable(0, size=6)

    def begin(self):
        self.drawn[0] = self.random.uniform(-1, 3)
        self.drawn[1] = self.random.normal(2, std=3)
        self.drawn[2] = self.random.exponential(4)
        self.drawn[3] = self.random.gamma(self.shape, 2)
        self.drawn[4] = self.random.categorical([1, 0, 3, 0])
        self.drawn[5] = self.random.integer(self.count)

    def score(self, arm):
        return self.random.gamma(self.shape) if arm else self.shape


@pytest.mark.parametrize("shape", [0.05, 0.7, 1, 30])
def test_draws_with_parameters_have_their_distributions(shape):
    agent = started(Shaped(shape), runs=20_000, arms=2)
    laws = stats.uniform(-1, 4), stats.norm(2, 3), stats.expon(scale=4), stats.gamma(shape, scale=2)
    for values, law in zip(agent.drawn.T, laws, strict=False):
        assert stats.kstest(values, law.cdf).pvalue > 1e-4
    chosen = np.bincount(agent.drawn[:, 4].astype(int), minlength=4)
    assert (chosen[1], chosen[3]) == (0, 0)
    assert stats.binomtest(chosen[0], 20_000, 0.25).pvalue > 1e-4
    assert stats.binomtest(agent.act().sum(), 20_000, stats.gamma(shape).sf(shape)).pvalue > 1e-4


@pytest.mark.parametrize("settings", [{"shape": 0}, {"shape": np.inf}, {"count": 0}, {"count": 2**40}])
def test_a_draw_that_does_not_exist_is_refused(settings):
    with pytest.raises(ValueError, match=r"Shaped .*random\.(gamma|integer)"):
        started(Shaped(**settings))


class TopTwo(Policy):
    """Draws until another arm than the best wins. It refuses a draw that is plainly made up."""

    shape: float = 0.5

    def draw(self):
        x = self.random.beta(self.shape, self.shape)
        if x == 0.5:
            raise ValueError("made up")
        return x

    def score(self, arm):
        return self.draw()

    def pick(self, best):
        while True:
            rival = 0 if self.draw() >= self.draw() else 1
            if rival != best:
                return rival


@pytest.mark.parametrize("shape", [0.5, 1])
def test_a_loop_of_draws_ends(shape):
    agent = TopTwo(shape)
    agent.reset(batch(4001, 2), seed=0)
    assert stats.binomtest(agent.act().sum(), 4001).pvalue > 1e-4


def test_thompsons_prior_counts_as_rewards():
    agent = started(Thompson(prior_alpha=2, prior_beta=0.5), runs=20_000, arms=2)
    for reward in 1, 0, 0:
        agent.update([0] * 20_000, [reward] * 20_000)
    second_wins = stats.beta(3, 2.5).expect(stats.beta(2, 0.5).sf)
    assert stats.binomtest(agent.act().sum(), 20_000, second_wins).pvalue > 1e-4


def test_plain_python_draws_the_same_numbers():
    class Plain(Thompson):
        compiled = False

    plain, compiled = (
        run("Bandit10-Bernoulli-v0", {"a": kind()}, runs=3, steps=20) for kind in (Plain, Thompson)
    )
    assert_same_results(plain, compiled)
