"""What every agent promises."""

import copy
import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from scipy import stats

from bandit_agents import Agent, Detector, EpsilonGreedy
from policies import USERS
from support import AGENTS, REFLECTED, STATIONARY, assert_identical, batch, python


class Dice(Agent):
    def start(self):
        self.seen = []

    def choose(self):
        return (self.random.uniform() * self.n_arms).astype(int)

    def learn(self, actions, rewards):
        self.seen.append((actions, rewards))


@pytest.fixture(params=[*AGENTS, *USERS, "Dice"])
def agent(request):
    return copy.deepcopy((AGENTS | USERS).get(request.param, Dice()))


def play(agent, steps):
    """Rewards in [0, 1] that depend on the step and the arm only."""
    actions = []
    for step in range(steps):
        actions.append(agent.act())
        agent.update(actions[-1], (actions[-1] * 3 + step) % 5 / 4)
    return actions


def without_forced_turns(agent):
    """A detector that explores in turn opens every run alike."""
    if isinstance(getattr(agent, "restart", None), Detector):
        agent.restart.exploration = 0


def test_a_run_is_the_same_alone_and_in_a_batch(agent):
    agent.reset(batch(41, 6), seed=100)
    together = np.array(play(agent, 300))
    agent.reset(batch(2, 6), seed=[139, 103])
    assert np.array_equal(play(agent, 300), together[:, [39, 3]])
    agent.reset(Discrete(6), seed=103)
    assert_identical(play(agent, 300), together[:, 3].tolist())


def test_the_first_choice_is_uniform_and_acting_twice_draws_twice(agent):
    without_forced_turns(agent)
    agent.reset(batch(5000, 4), seed=0)
    assert stats.chisquare(np.bincount(agent.act() * 4 + agent.act(), minlength=16)).pvalue > 1e-4


def test_a_reset_without_a_seed_follows_on_from_the_last_seed(agent):
    without_forced_turns(agent)
    episodes = []
    for seed in 0, None, 0, None:
        agent.reset(batch(9, 6), seed)
        episodes.append(np.array(play(agent, 5)).tolist())
    assert episodes[0] == episodes[2] != episodes[1] == episodes[3]


@pytest.mark.parametrize("space", [Discrete(5), batch(3, 5)])
def test_copies_go_on_identically(agent, space):
    agent.reset(space, seed=0)
    play(agent, 30)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    expected = play(agent, 400)
    for twin in twins:
        assert_identical(play(twin, 400), expected)


def test_cloudpickle_carries_a_lambda():
    agent = EpsilonGreedy(epsilon=lambda t: t**-0.2)
    agent.reset(Discrete(5), seed=0)
    play(agent, 30)
    assert play(pickle.loads(cloudpickle.dumps(agent)), 400) == play(agent, 400)


@pytest.mark.parametrize(
    ("space", "action", "reward", "named"),
    [
        (Discrete(5), 5, 1.0, "5"),
        (Discrete(5), -1, 1.0, "-1"),
        (Discrete(5), 0.5, 1.0, "0.5"),
        (Discrete(5), 0, np.nan, "nan"),
        (Discrete(5), 0, "1", "'1'"),
        (Discrete(5), 0, [1.0], "shape"),
        (batch(2, 5), [0, 5], [1, 1], "5"),
        (batch(2, 5), [0, 1], [1, -np.inf], "-inf"),
        (batch(2, 5), [0, 1], 1.0, "shape"),
    ],
)
def test_a_bad_update_is_named_and_changes_nothing(agent, space, action, reward, named):
    agent.reset(space, seed=0)
    untouched = copy.deepcopy(agent)
    with pytest.raises(ValueError, match=f"got {named}"):
        agent.update(action, reward)
    assert_identical(play(agent, 30), play(untouched, 30))


def test_it_needs_a_reset_with_a_bandits_space(agent):
    for space in Discrete(3, start=1), MultiDiscrete([2, 3]), gym.spaces.Box(0, 1), 10:
        with pytest.raises(ValueError, match="action_space"):
            agent.reset(space)
    for call in agent.act, lambda: agent.update(0, 0.0):
        with pytest.raises(RuntimeError, match="reset"):
            call()


@pytest.mark.parametrize("name", AGENTS)
def test_it_learns(name):
    env, agent = gym.make_vec(REFLECTED, 200, means=[0.1, 0.9], drift_std=0), copy.deepcopy(AGENTS[name])
    env.reset(seed=0), agent.reset(env.action_space, seed=0)
    for _ in range(300):
        actions = agent.act()
        agent.update(actions, env.step(actions)[1])
    assert actions.mean() > 0.7


def test_an_agent_and_an_environment_with_one_seed_are_unrelated():
    env, agent = gym.make_vec(STATIONARY, 20_000, n_arms=2), EpsilonGreedy(epsilon=1)
    env.reset(seed=0), agent.reset(env.action_space, seed=0)
    actions = agent.act()
    _, rewards, _, _, info = env.step(actions)
    assert np.abs(np.corrcoef([actions, rewards, *info["true_values"].T])[0, 1:]).max() < 4 / 20_000**0.5


def test_a_users_agent_gets_arrays_of_its_own_and_its_choice_is_checked():
    agent, actions = Dice(), np.array([0, 1])
    agent.reset(batch(2, 3))
    agent.update(actions, [1, 0])
    actions[:] = 2
    assert_identical(agent.seen, [(np.array([0, 1]), np.array([1.0, 0.0]))])
    agent.choose = lambda: np.array([0, 3])
    with pytest.raises(ValueError, match=r"choose\(\).* got 3"):
        agent.act()


def test_agents_load_no_environment():
    code = (
        "import sys, bandit_agents; print([m for m in sys.modules if 'bandits.envs' in m or 'problems' in m])"
    )
    assert python("-c", code).strip() == "[]"


def test_after_a_failed_start_it_never_uses_its_old_arrays_for_a_new_space(monkeypatch):
    agent = EpsilonGreedy()
    agent.reset(Discrete(2))
    monkeypatch.setattr(EpsilonGreedy, "start", lambda self: np.zeros(2**60, np.uint8))
    with pytest.raises(MemoryError):
        agent.reset(Discrete(1000))
    with pytest.raises(RuntimeError, match="reset"):
        agent.update(999, 1.0)


def test_a_reset_leaves_nothing_of_the_episode_before(agent):
    fresh = copy.deepcopy(agent)
    for each, seeds in (agent, (1, 2)), (fresh, (2,)):
        for seed in seeds:
            each.reset(batch(3, 5), seed)
            play(each, 40)
    assert_identical(play(agent, 40), play(fresh, 40))


def test_a_view_of_the_memory_keeps_its_own_episode():
    agent = EpsilonGreedy()
    agent.reset(Discrete(2))
    agent.update(1, 3.0)
    values = agent.values
    agent.reset(Discrete(2))
    assert (values.tolist(), agent.values.tolist()) == ([0, 3], [0, 0])
