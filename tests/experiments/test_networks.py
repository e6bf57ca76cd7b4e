"""`Learner` and `Predictor`, and agents that cannot be copied."""

import contextlib
import copy
import io
import itertools
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecCheckNan, VecNormalize

from bandit_agents import UCB, Greedy, Predictor
from bandit_experiments import Learner, run
from gym_bandits.wrappers import LastPull
from support import DRIFT, REFLECTED, STATIONARY, assert_identical, assert_same_results, batch, each_env

torch.set_num_threads(1)
gym.register(
    "NanRewards-v0",
    lambda: gym.wrappers.TransformReward(gym.make(DRIFT), lambda reward: np.nan),
    disable_env_checker=True,
)


def ucb_by_hand(env, seed, steps=None, reset_every=None):

    agent = InOrder()
    agent.reset(env.action_space, seed)
    env.reset(seed=seed)
    for step in itertools.count(1) if steps is None else range(1, steps + 1):
        action = agent.act()
        agent.update(action, env.step(action)[1])
        if reset_every and step % reset_every == 0:
            env.reset(seed=step)


class InOrder(UCB):
    """Breaks no ties at random, so its seed does not matter."""

    def pick(self, best):
        return np.argmax(self.values + 1 / np.sqrt(np.maximum(self.counts, 1e-9)))


@each_env
def test_a_learner_meets_the_same_problems_and_noise(env_id):
    learner = Learner(lambda env, seed: ucb_by_hand(env, seed, 1100))
    sizes = {"runs": 2, "steps": 1100, "window": 30}
    assert_same_results(run(env_id, {"a": learner}, **sizes), run(env_id, {"a": InOrder()}, **sizes))


@pytest.mark.parametrize("habits", [{"steps": 90}, {"steps": 40, "reset_every": 7}, {"steps": None}])
def test_resets_and_further_steps_change_no_score(habits):
    learner = Learner(lambda env, seed: ucb_by_hand(env, seed, **habits))
    results, expected = (run(REFLECTED, {"a": agent}, runs=2, steps=40) for agent in (learner, InOrder()))
    assert "regret_rate" in results.metrics
    assert_same_results(results, expected)


def test_a_learner_that_overshoots_gets_to_its_end():
    ends = []

    def train(env, seed):
        truncations = [env.step(0)[3] for _ in range(2048)]
        ends.append((seed, truncations.index(True) + 1))

    results = run(DRIFT, {"a": Learner(train)}, runs=3, steps=10)
    assert ends == [(seed % 2**32, 10) for seed in results.seeds]


def test_a_learner_cannot_swallow_its_end_or_the_studys_error():
    def stubborn(env, seed):
        while True:
            with contextlib.suppress(Exception):
                env.step(env.action_space.sample())

    assert_same_results(*(run(DRIFT, {"a": Learner(stubborn)}, runs=2, steps=9) for _ in range(2)))
    with pytest.raises(ValueError, match="got nan"):
        run("NanRewards-v0", {"a": Learner(stubborn)}, runs=1, steps=9)


def test_a_learner_that_stops_short_is_an_error():
    with pytest.raises(ValueError, match="'lazy' stopped after 9 of 10 steps"):
        run(DRIFT, {"lazy": Learner(lambda env, seed: ucb_by_hand(env, seed, 9))}, runs=2, steps=10)


@pytest.mark.parametrize(
    ("algorithm", "settings"), [(PPO, {"n_steps": 16, "batch_size": 16}), (DQN, {"buffer_size": 100})]
)
def test_stable_baselines_learns_on_the_runs_own_problem_and_repeats(algorithm, settings):
    seen = []

    def note(variables, _):
        seen.append((variables["actions"].item(), variables["infos"][0]["true_values"]))
        return True

    def train(env, seed):
        algorithm("MlpPolicy", env, seed=seed, device="cpu", **settings).learn(20, note)

    first, again = (run(DRIFT, {"a": Learner(train)}, runs=1, steps=20) for _ in range(2))
    assert_same_results(first, again)
    env, total = gym.make(DRIFT), 0
    env.reset(seed=first.seeds[0])
    for action, true_values in seen[:20]:
        _, reward, _, _, info = env.step(action)
        assert_identical(info["true_values"], true_values)
        total += reward
    assert first.final("total_reward", "a") == pytest.approx([total])


class Recurrent:
    """Its state is the sum of all that it has seen."""

    def __init__(self):
        self.lock = threading.Lock()  # cannot be copied

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert np.all(episode_start == (state is None))
        state = observation if state is None else state + observation
        return (np.abs(state @ np.arange(1.0, 12)) * 7).astype(int) % 10, state


def total_reward_by_hand(model, env, seed, steps):
    (observation, _), state, total = env.reset(seed=seed), None, 0
    for step in range(steps):
        action, state = model.predict(observation[None], state, np.array([step == 0]), deterministic=True)
        observation, reward, *_ = env.step(action.item())
        total += reward
    return total


@pytest.mark.parametrize("kind", ["recurrent", "LastPull", "bare"])
def test_a_predictor_plays_as_its_model_does(kind):
    env = gym.make(DRIFT) if kind == "bare" else LastPull(gym.make(DRIFT))
    model = Recurrent() if kind == "recurrent" else A2C("MlpPolicy", env, seed=0, device="cpu").learn(10)
    results = run(DRIFT, {"a": Predictor(model)}, runs=3, steps=25)
    expected = [total_reward_by_hand(model, env, seed, 25) for seed in results.seeds]
    assert results.final("total_reward", "a") == pytest.approx(expected)


SCALINGS = {
    "plain": VecNormalize,
    "under a wrapper": lambda venv: VecCheckNan(VecNormalize(venv)),
    "rewards only": lambda venv: VecNormalize(venv, norm_obs=False),
    "twice": lambda venv: VecNormalize(VecNormalize(venv, clip_obs=1)),
    "observations, then rewards": lambda venv: VecNormalize(VecNormalize(venv), norm_obs=False),
}


def one_env(wrapper=LastPull):
    return DummyVecEnv([lambda: wrapper(gym.make(DRIFT))])


def trained(env, algorithm=A2C):
    return algorithm("MlpPolicy", env, seed=0, device="cpu").learn(20)


def saved(model):
    model.save(file := io.BytesIO())
    file.seek(0)
    return file


def rewards_of(model):
    return run(DRIFT, {"a": Predictor(model)}, runs=3, steps=25).final("total_reward", "a").tolist()


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_predictor_shows_what_the_frozen_training_environment_shows(scaling):
    model = trained(env := SCALINGS[scaling](one_env()))
    before = pickle.dumps(model.get_vec_normalize_env())
    results = run(DRIFT, {"a": Predictor(model)}, runs=3, steps=25)
    assert pickle.dumps(model.get_vec_normalize_env()) == before
    layer = env
    while not isinstance(layer, DummyVecEnv):
        layer.training, layer.norm_reward, layer = False, False, layer.venv
    for seed, total in zip(results.seeds, results.final("total_reward", "a"), strict=True):
        env.seed(seed)
        observation, expected = env.reset(), 0
        for _ in range(25):
            observation, reward, *_ = env.step(model.predict(observation, deterministic=True)[0])
            expected += reward.item()
        assert total == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
@pytest.mark.parametrize("wrapper", [LastPull, gym.Wrapper])
def test_a_loaded_model_needs_its_statistics_only_if_they_scaled_observations(tmp_path, algorithm, wrapper):
    model = trained(env := VecNormalize(one_env(wrapper)), algorithm)
    with pytest.raises(ValueError, match=r"scaled observations.*VecNormalize\.load"):
        rewards_of(algorithm.load(saved(model)))
    env.save(tmp_path / "statistics")
    restored = VecNormalize.load(tmp_path / "statistics", one_env(wrapper))
    assert rewards_of(algorithm.load(saved(model), env=restored)) == rewards_of(model)
    for unscaled in one_env(wrapper), VecNormalize(one_env(wrapper), norm_obs=False):
        model = trained(unscaled, algorithm)
        assert rewards_of(algorithm.load(saved(model))) == rewards_of(model)


def test_a_learner_under_vec_normalize_is_scored_in_the_bandits_own_rewards():
    def first_arm(env, wrapper):
        venv = wrapper(DummyVecEnv([lambda: env]))
        venv.reset()
        for _ in range(20):
            venv.step(np.array([0]))

    agents = {
        "scaled": Learner(lambda env, _: first_arm(env, VecNormalize)),
        "plain": Learner(lambda env, _: first_arm(env, VecCheckNan)),
    }
    results = run(DRIFT, agents, runs=2, steps=20)
    assert np.array_equal(results.final("total_reward", "scaled"), results.final("total_reward", "plain"))


def test_a_recurrent_model_sees_each_step_once_however_often_it_acts():
    agents = [Predictor(Recurrent()) for _ in range(3)]
    for acts, agent in enumerate(agents):
        agent.reset(batch(20, 10))
        for step in range(5):
            for _ in range(acts):
                agent.act()
            agent.update(np.full(20, step), np.linspace(0, 1, 20))
    never, once, twice = (copy.deepcopy(agent).act().tolist() for agent in agents)
    assert never == once == twice


def test_sampled_actions_repeat_and_other_arms_are_refused():
    model = A2C("MlpPolicy", LastPull(gym.make(STATIONARY)), device="cpu")
    agents = {"sampled": Predictor(model, deterministic=False), "likeliest": Predictor(model)}
    first, again = (run(STATIONARY, agents, runs=5, steps=20) for _ in range(2))
    assert_same_results(first, again)
    assert (first.final("regret", "sampled") != first.final("regret", "likeliest")).all()
    with pytest.raises(ValueError, match=r"shape \(11,\).* 3 arms"):
        run(STATIONARY, agents, runs=1, steps=1, env_kwargs={"n_arms": 3})


def test_what_cannot_be_copied_is_named_with_the_way_out():
    locked = Greedy()
    vars(locked)["lock"] = threading.Lock()
    with pytest.raises(TypeError, match=r"'mine', a Greedy, cannot be copied.*lock.*__deepcopy__.*Predictor"):
        run(DRIFT, {"fine": Greedy(), "mine": locked})
    with (
        ThreadPoolExecutor(1) as pool,
        pytest.raises(TypeError, match=r"'net'.* cannot be sent.*no executor"),
    ):
        run(DRIFT, {"net": Predictor(Recurrent())}, executor=pool)


@pytest.mark.parametrize(("adapter", "message"), [(Learner, "see Predictor"), (Predictor, "predict")])
def test_an_adapter_refuses_the_wrong_thing(adapter, message):
    with pytest.raises(TypeError, match=message):
        adapter(Greedy())
