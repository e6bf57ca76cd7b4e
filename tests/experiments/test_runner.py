import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import Agent, EpsilonGreedy, Greedy
from bandit_experiments import run
from support import AGENTS, DRIFT, REFLECTED, assert_identical, assert_same_results, each_env

pytestmark = pytest.mark.usefixtures("small_parts")


class LastArm(Greedy):
    compiled = False

    def pick(self, best):
        return self.n_arms - 1


class Outsider:
    """Has the public three, and nothing else of ours."""

    def reset(self, action_space, seed):
        self.arms = np.array([s % n for s, n in zip(seed, action_space.nvec.tolist(), strict=True)])

    def act(self):
        return self.arms

    def update(self, action, reward):
        pass


class Coin(Agent):
    def start(self):
        pass

    def choose(self):
        return (self.random.uniform() < 0.5).astype(int)

    def learn(self, actions, rewards):
        pass


class Foreign(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, lasts=np.inf, pays=1.0, lacks=None):
        self.lasts, self.pays, self.lacks = lasts, pays, lacks

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        info = {"true_values": np.array([0.0, 1.0]), "is_optimal": bool(action), "regret": 1.0 - action}
        info.pop(self.lacks, None)
        return 0, self.pays * action, self.t >= self.lasts, False, info


gym.register("Foreign-v0", Foreign, disable_env_checker=True)
_spec = gym.spec(DRIFT)
gym.register(
    "Clipped-v0",
    _spec.entry_point,
    vector_entry_point=_spec.vector_entry_point,
    kwargs=_spec.kwargs,
    additional_wrappers=(gym.wrappers.ClipReward.wrapper_spec(min_reward=5, max_reward=6),),
)


@given(
    names=st.lists(st.sampled_from(list(AGENTS)), min_size=1, max_size=4, unique=True),
    sizes=st.lists(st.sampled_from([1, 7, 33, 300, 530]), min_size=2, max_size=2),
    loops=st.lists(st.sampled_from(["gym", "compiled", "auto"]), min_size=2, max_size=2),
    workers=st.integers(2, 5),
    steps=st.integers(1, 150),
    seed=st.integers(0, 2**70),
)
def test_one_seed_one_answer(names, sizes, loops, workers, steps, seed):
    common = {"seed": seed, "steps": steps, "window": 20}
    first = run(REFLECTED, {n: AGENTS[n] for n in names}, runs=sizes[0], loop=loops[0], workers=1, **common)
    others = {"extra": Coin()} if loops[1] != "compiled" else {}
    agents = others | {name: AGENTS[name] for name in names[::-1]}
    second = run(REFLECTED, agents, runs=sizes[1], loop=loops[1], workers=workers, **common)
    shared = min(sizes)
    assert first.seeds[:shared] == second.seeds[:shared]
    for name in names:
        for metric in first.metrics:
            assert_identical(first.final(metric, name)[:shared], second.final(metric, name)[:shared])
    if sizes[0] == sizes[1]:
        assert_same_results(first, second)


@each_env
def test_both_loops_agree_on_every_environment(env_id):
    agents = {"scheduled": EpsilonGreedy(lambda t: t**-0.3, lambda n: n**-0.8)}
    assert_same_results(
        *(run(env_id, agents, runs=70, steps=1200, loop=loop) for loop in ("gym", "compiled"))
    )


@pytest.mark.parametrize("name", AGENTS)
def test_both_loops_agree_for_every_agent(name):
    agents = {name: AGENTS[name]}
    assert_same_results(
        *(run(REFLECTED, agents, runs=70, steps=700, loop=loop) for loop in ("gym", "compiled"))
    )


def test_more_steps_change_nothing_before_them():
    short, long = (
        run(DRIFT, {"a": EpsilonGreedy()}, runs=1, steps=steps, window=50) for steps in (700, 30_000)
    )
    for metric in short.metrics:
        curve = long.curve(metric, "a")
        assert curve.mean[curve.steps == 700] == short.final(metric, "a")


def test_seeds_share_no_runs():
    seeds = [run(DRIFT, {"a": Greedy()}, runs=1000, steps=1, seed=seed).seeds for seed in range(3)]
    assert len(set().union(*seeds)) == 3000
    assert 2**63 < max(seeds[0]) < 2**64


def test_the_callers_agents_stay_as_they_were():
    agent = Greedy()
    agent.reset(gym.spaces.Discrete(2))
    agent.update(1, 3.0)
    run(DRIFT, {"a": agent}, runs=2, steps=5)
    assert agent.values.tolist() == [0, 3]


def test_plain_python_and_outsiders_are_honoured():
    with pytest.raises(AttributeError, match="to replace choose, write a subclass of Greedy"):
        Greedy().choose = lambda: 1
    agents = {"last": LastArm(), "outsider": Outsider()}
    results = run(DRIFT, agents, runs=3, steps=4, env_kwargs={"means": [0, 1, 2], "drift_std": 0})
    assert results.final("regret", "last").tolist() == [0] * 3
    assert results.final("regret", "outsider").tolist() == [4 * (2 - seed % 3) for seed in results.seeds]


def test_wrappers_and_other_packages_are_honoured():
    assert run("Clipped-v0", {"a": Greedy()}, runs=2, steps=9).final("reward_rate", "a").tolist() == [5, 5]
    results = run("Foreign-v0", {"a": LastArm(), "b": Coin()}, runs=2, steps=9, env_kwargs={"lasts": 9})
    assert results.final("reward_rate", "a").tolist() == [1, 1]
    assert results.final("regret_rate", "b") == pytest.approx(1 - results.final("reward_rate", "b"))


@pytest.mark.parametrize(
    ("env_id", "agent", "reason"),
    [
        (DRIFT, LastArm(), "LastArm has compiled = False"),
        (DRIFT, Coin(), "Coin is not a Policy"),
        ("Clipped-v0", Greedy(), "has wrappers"),
        ("Foreign-v0", Greedy(), "another package"),
    ],
)
def test_the_compiled_loop_says_why_it_cannot_play(env_id, agent, reason):
    with pytest.raises(ValueError, match=reason):
        run(env_id, {"a": agent}, runs=2, steps=2, loop="compiled")


@pytest.mark.parametrize("loop", ["gym", "compiled"])
def test_a_schedule_need_only_be_good_for_the_counts_reached(loop):
    agents = {"a": EpsilonGreedy(lambda t: 1 - t / 600, lambda n: ([0.5] * 590)[n - 1])}
    assert run(DRIFT, agents, runs=9, steps=600, loop=loop).agents == ["a"]
    with pytest.raises(ValueError, match=r"epsilon schedule .* for 601"):
        run(DRIFT, agents, runs=9, steps=601, loop=loop)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runs": 0}, "runs .* got 0"),
        ({"runs": 10**7 + 1}, "10,000,000"),
        ({"steps": -1}, "steps .* got -1"),
        ({"steps": 2.5}, "steps .* got 2.5"),
        ({"seed": None}, "seed .* got None"),
        ({"window": 0}, "window .* got 0"),
        ({"workers": 0}, "workers .* got 0"),
        ({"loop": "fast"}, "loop .* got 'fast'"),
        ({"agents": {}}, "number of agents"),
        ({"agents": [Greedy()]}, "dict"),
        ({"agents": {"a": Greedy}}, "must be an object"),
        ({"agents": {"a\x1b[2J": Greedy()}}, "a line of text"),
        ({"env_kwargs": {"max_episode_steps": 3}}, "as steps"),
        ({"env_id": "Foreign-v0", "steps": None}, "no horizon"),
        ({"env_id": "Foreign-v0", "env_kwargs": {"lasts": 2}}, "ended an episode at step 2"),
        ({"env_id": "Foreign-v0", "env_kwargs": {"lacks": "regret"}}, "lacks regret"),
        ({"env_id": "Foreign-v0", "env_kwargs": {"pays": np.nan}, "agents": {"a": Outsider()}}, "got nan"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(**{"env_id": DRIFT, "agents": {"a": Greedy()}, "runs": 2, "steps": 5} | settings)
