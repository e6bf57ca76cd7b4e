import numpy as np
import pytest
from gymnasium.spaces import Discrete
from scipy import stats

from bandit_agents import UCB, DriftTracker, EpsilonGreedy
from bandit_experiments import run
from support import DRIFT, ROOT, batch

TABLE = "Bandit-Table-v0"


def regrets(env_id, runs, steps=None, **env_kwargs):
    return run(env_id, {"a": DriftTracker()}, runs=runs, steps=steps, env_kwargs=env_kwargs).final(
        "regret", "a"
    )


@pytest.mark.parametrize(
    ("pays", "gap"),
    [
        (lambda rng, n: (0.3, rng.random(n) < 0.5), 0.2),
        (lambda rng, n: (1, 20 * (rng.random(n) < 0.1)), 1),
        (lambda rng, n: (rng.normal(0, 0.1, n), rng.normal(0.5, 1, n)), 0.5),
    ],
    ids=["coin", "lottery", "normal"],
)
def test_it_finds_the_better_arm_when_that_is_the_noisier(pays, gap):
    agent, rng = DriftTracker(), np.random.default_rng(0)
    agent.reset(batch(128, 2), seed=0)
    for step in range(1, 20_001):
        actions = agent.act()
        agent.update(actions, np.where(actions, *pays(rng, 128)[::-1]))
        if step == 10_000:
            assert gap * agent.counts[:, 0].mean() < gap * 5000 / 3  # random play takes half its pulls there
    assert (agent.values.argmax(axis=1) == 0).sum() <= 1


@pytest.mark.parametrize("outlier", [1000, -1000, 1e90])
def test_one_outlier_does_not_double_its_regret(outlier):
    means = np.linspace(0, 1, 5)
    tables = {1: means}, {1: means, 500: means + outlier, 501: means}
    plain, spoilt = (regrets(TABLE, 128, 10_000, table=table, reward="gaussian").mean() for table in tables)
    assert spoilt < 2 * plain


def test_runs_stick_so_seldom_that_its_intervals_hold():
    every = regrets("Bandit10-Bernoulli-v0", 4000)
    studies = np.random.default_rng(0).choice(every, (5000, 200))
    margins = stats.t.ppf(0.975, 199) * stats.sem(studies, axis=1)
    assert np.mean(abs(studies.mean(axis=1) - every.mean()) < margins) >= 0.9


def test_it_stays_near_a_baseline_tuned_to_each_problem(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    from leaderboard_problems import SEEN

    ratios = {}
    for name, (case, _, reference) in SEEN.items():
        runs = (
            32
            if case.n_arms > 10
            else max(32, 2_000_000 // case.steps if name == "drift" else 800_000 // case.steps)
        )
        ratios[name] = regrets(case.env_id, runs, case.steps, **case.env_kwargs).mean() / reference
    assert len(ratios) == 17
    assert stats.gmean(list(ratios.values())) <= 1.1
    assert max(ratios.values()) <= 2.5
    assert max(ratios["drift"], ratios["reflected"]) <= 0.9


def test_a_sure_winner_does_not_make_its_regret_linear():
    assert regrets("Bandit10-Bernoulli-v0", 32, 50_000, means=[0.999] + [0.5] * 9).mean() < 30


def test_the_fitting_script_changes_how_it_plays(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from fit_tracker import CHANGES, Family, regrets, tracker

    as_it_is = np.log([getattr(DriftTracker, name) for name in CHANGES])
    candidates, family = (
        {"built in": DriftTracker(), "same": tracker(as_it_is), "other": tracker(as_it_is + 1)},
        Family(0),
    )
    built_in, same, other = np.sum(
        [regrets(candidates, family.rng, *kind()[:2], 200, 4) for kind in family.kinds], axis=0
    )
    assert built_in == pytest.approx(same, rel=1e-3) != other


@pytest.mark.parametrize(
    "env_kwargs", [{"drift_std": 0.002}, {"drift_std": 0.05}, {"n_arms": 3}, {"n_arms": 40}]
)
def test_it_beats_the_best_fixed_step_size_and_rivals_the_best_discount(env_kwargs):
    rivals = {f"step {size}": EpsilonGreedy(0.03, size) for size in (0.01, 0.03, 0.1, 0.3)}
    rivals |= {f"discount {rate}": UCB(1, discount=1 - rate) for rate in (1e-4, 1e-3, 1e-2)}
    results = run(DRIFT, {"tracker": DriftTracker()} | rivals, runs=200, env_kwargs=env_kwargs)
    regret = {agent: results.final("regret", agent).mean() for agent in results.agents}
    assert regret["tracker"] < min(regret[name] * (1 if "step" in name else 1.2) for name in rivals)


@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (-5, 1e6), (0, 1e-6)])
def test_shifting_or_rescaling_rewards_changes_no_choice(shift, scale):
    plain, moved, rng = DriftTracker(), DriftTracker(), np.random.default_rng(0)
    plain.reset(batch(8, 5), seed=0), moved.reset(batch(8, 5), seed=0)
    for step in range(1000):
        actions = plain.act()
        assert np.array_equal(actions, moved.act())
        rewards = rng.normal(np.sin(step / 100 + actions))
        plain.update(actions, rewards), moved.update(actions, shift + scale * rewards)
    assert moved.values == pytest.approx(shift + scale * plain.values)


def test_it_follows_a_replayed_history_with_arms_still_untried():
    agent, rng = DriftTracker(), np.random.default_rng(0)
    agent.reset(Discrete(3), seed=0)
    for level in 10, 20:
        for reward in rng.normal(level, 1, 200):
            agent.update(1, reward)
        assert agent.values[1] == pytest.approx(level, abs=1.5)
    assert agent.counts.tolist() == [0, 400, 0]
    assert agent.act() != 1


@pytest.mark.parametrize(("shift", "scale"), [(8, 1), (0, 2.0**300), (-3, 2.0**-20)])
def test_two_values_are_alike_at_any_scale(shift, scale):
    plain, moved, rng = DriftTracker(), DriftTracker(), np.random.default_rng(0)
    plain.reset(batch(8, 5), seed=0), moved.reset(batch(8, 5), seed=0)
    for _ in range(1000):
        actions = plain.act()
        assert np.array_equal(actions, moved.act())
        wins = rng.random(8) < (actions + 1) / 6
        plain.update(actions, wins), moved.update(actions, shift + scale * wins)
