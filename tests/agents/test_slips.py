"""Slips that would give a wrong result stop with a message. Sound code that resembles them runs."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from bandit_agents import UCB, EpsilonGreedy, Greedy, Part, Policy, history, per_arm, variable
from bandit_agents.detectors.cusum import CUSUM
from gym_bandits.compiler.reads import read_code
from gym_bandits.problems import Walk


def subclass(base, **members):
    """It runs as plain Python, so that no test waits for the compiler."""
    return type("Mine", base if isinstance(base, tuple) else (base,), {"compiled": False, **members})


def started(agent):
    agent.reset(Discrete(3), seed=0)
    return agent


def recency(self, arm, reward):
    self.values[arm] += 0.1 * (reward - self.values[arm])


def bump(policy, arm):
    policy.counts[arm] += 1


class Flat(Policy):
    compiled = False

    def score(self, arm):
        return 0


class Counter(Part):
    step: int = 1
    total = variable(0)


@pytest.mark.parametrize(
    ("name", "member", "meant"),
    [
        ("obsreve", recency, "observe"),
        ("Observe", recency, "observe"),
        ("update_estimate", recency, "observe"),
        ("pcik", lambda self, best: 0, "pick"),
        ("prepear", lambda self: None, "prepare"),
        ("selecton", "softmax", "selection"),
        ("epsilom", 0.5, "epsilon"),
    ],
)
def test_a_near_miss_that_nothing_uses_is_refused(name, member, meant):
    mixin = type("Mine", (), {name: member})
    for kind in subclass(EpsilonGreedy, **{name: member}), subclass((mixin, EpsilonGreedy)):
        with pytest.raises(TypeError, match=rf"Mine\.{name}: did you mean {meant}\?"):
            started(kind())


def test_a_near_miss_in_a_part_or_a_walk_is_refused():
    with pytest.raises(TypeError, match="did you mean pick"):
        started(UCB(restart=subclass(CUSUM, pikc=lambda self, best: best)(1, 1, 1, 0)))
    with pytest.raises(TypeError, match="did you mean next_value"):
        subclass(Walk, next_valeu=lambda self, value, arm, t, noise: value)()


def test_helpers_and_attributes_of_ones_own_are_no_slips():
    class Mine(Greedy):
        compiled = False
        selections = per_arm(0)

        def __init__(self, rate):
            super().__init__()
            self.rate = rate

        def observe(self, arm, reward):
            self.observed(arm, reward)

        def observed(self, arm, reward):
            self.values[arm] += self.rate * reward

        def scores(self):
            return self.values.tolist()

    class Fed(Mine):
        def feed(self, arm, reward):
            self.update(arm, reward)

        def picked(self, arm):
            return self.values[arm] != 0

    agent = started(Fed(0.5))
    agent.rate = 0.25
    agent.feed(1, 8.0)
    assert agent.scores() == [0, 2, 0]
    assert agent.picked(1)


def test_memory_that_only_a_replaced_method_wrote_is_named():
    with pytest.raises(TypeError, match=r"self\.counts.*super\(\)\.observe"):
        started(subclass(UCB, observe=recency)())

    class Listing(Flat):
        rewards = history()

        def score(self, arm):
            return len(self.rewards)

        def observe(self, arm, reward):
            self.rewards.append(reward)

    with pytest.raises(TypeError, match=r"self\.rewards"):
        started(subclass(Listing, observe=lambda self, arm, reward: None)())


def counting(self, arm, reward):
    self.counts[arm] += 1
    self.values[arm] = reward


def through_an_alias(self, arm, reward):
    counts, values = self.counts, self.values
    counts[arm], values[arm] = 1, reward


@pytest.mark.parametrize(
    "observe",
    [
        counting,
        through_an_alias,
        lambda self, arm, reward: (bump(self, arm), recency(self, arm, 10 * reward)),
        lambda self, arm, reward: UCB.observe(self, arm, reward),
    ],
)
def test_an_observe_that_keeps_the_memory_itself_is_no_slip(observe):
    agent = started(subclass(UCB, observe=observe, compiled=True)())
    agent.update(1, 2.0)
    assert [agent.counts.tolist(), agent.values.tolist()] == [[0, 1, 0], [0, 2, 0]]


@pytest.mark.parametrize("forgetting", [{"window": 5}, {"discount": 0.9}, {"restart": CUSUM(1, 1, 1, 0)}])
def test_a_way_to_forget_needs_the_inherited_observe(forgetting):
    with pytest.raises(TypeError, match=r"super\(\)\.observe"):
        started(subclass(UCB, observe=counting)(**forgetting))


def test_a_setting_that_only_a_replaced_method_read_must_keep_its_default():
    kind = subclass(EpsilonGreedy, observe=recency)
    assert started(kind(epsilon=0.5, initial_value=2)).values.tolist() == [2, 2, 2]
    with pytest.raises(TypeError, match=r"step_size=0\.5"):
        started(kind(step_size=0.5))
    with pytest.raises(TypeError, match=r"epsilon=0\.5"):
        started(subclass(EpsilonGreedy, pick=lambda self, best: best)(0.5))


def test_an_attribute_that_no_code_names_cannot_be_set():
    for owner, settings in (EpsilonGreedy(), "step_size"), (started(Flat()), "none"), (Counter(), "step"):
        with pytest.raises(AttributeError, match=f"no setting 'alpha'.*{settings}"):
            owner.alpha = 0.5


@pytest.mark.parametrize(
    ("name", "instead"),
    {
        "reset": "begin",
        "start": "begin",
        "act": "pick",
        "choose": "pick",
        "update": "observe",
        "learn": "observe",
    }.items(),
)
def test_a_batch_method_is_refused_as_it_is_defined(name, instead):
    for bases, members in (Greedy, {name: recency}), ((type("Mixin", (), {name: recency}), Greedy), {}):
        with pytest.raises(TypeError, match=f"Mine cannot define {name}.*{instead}"):
            subclass(bases, **members)


@pytest.mark.parametrize("base", [Flat, Counter])
@pytest.mark.parametrize("name", ["t", "n_arms", "n_runs", "random"])
def test_our_names_are_refused(base, name):
    in_init = {"__init__": lambda self: setattr(self, name, 1)}
    for members in {name: 1}, {name: variable(0)}, {"__annotations__": {name: int}}, in_init:
        with pytest.raises(TypeError, match=rf"Mine\.{name} needs another name"):
            subclass(base, **members)()


def test_probability_is_ours_only_where_the_selection_gives_one():
    members = {"score": lambda self, arm: self.probability[arm]}
    own = {**members, "probability": per_arm([0, 0, 1])}
    assert started(subclass(Flat, **own)()).act() == 2
    with pytest.raises(TypeError, match="probability needs another name"):
        started(subclass(Flat, **own, selection="softmax")())
    with pytest.raises(TypeError, match=r"score reads self\.probability"):
        started(subclass(Flat, **members, selection="softmax")())


def test_a_second_name_for_memory_or_a_part_is_refused():
    memory, part = per_arm(1), Counter()
    for base in Flat, Counter:
        with pytest.raises(TypeError, match="losses is another name for the memory wins"):
            subclass(base, wins=memory, losses=memory)
    with pytest.raises(TypeError, match="q is another name for the memory values"):
        subclass(Greedy, q=Greedy.values)
    assert started(subclass(Greedy)(initial_value=2)).values.tolist() == [2, 2, 2]
    with pytest.raises(TypeError, match="one Counter as both first and second"):
        started(subclass(Flat, first=part, second=part)())


def test_inherited_probabilities_refuse_after_a_new_pick():
    picking = {"pick": lambda self, best: 0}
    for kind in subclass(Greedy, **picking), subclass((type("Mixin", (), picking), EpsilonGreedy)):
        with pytest.raises(TypeError, match="its own pick"):
            started(kind()).probabilities()
    assert subclass(subclass(Greedy, **picking, probabilities=lambda self: [1]))().probabilities() == [1]


def test_annotated_memory_is_no_setting_where_annotations_are_not_text():
    class Mine(Flat):
        values: np.ndarray = per_arm(4)

    class Settled(Walk, reward="bernoulli"):
        rate: float = 0.5

        def next_value(self, value, arm, t, noise):
            return value

    assert started(Mine()).values.tolist() == [4, 4, 4]
    assert Settled(rate=1).rate == 1


@pytest.mark.parametrize(
    ("body", "writes"),
    [
        ("return self.q[arm] + np.sqrt(self.n[arm, 0]) + math.log(arm)", False),
        ("total = 0.0\nfor x in self.q: total += x", False),
        ("x = 2 * self.q[arm]\nx *= 3", False),
        ("return sum([x for x in self.q])", False),
        ("self.q[arm] += 1", True),
        ("self.q[:] = 0", True),
        ("self.x = 1", True),
        ("q = self.q\nq += 1", True),
        ("q = self.q[1:]\nq += 1", True),
        ("q = self.q if arm else 0\nq += 1\nreturn q + q + q + q", True),
        ("q, x = self.q, 0\nq += 1", True),
        ("for row in self.q: row += 1", True),
        ("arm += 1", True),
        ("self.q.fill(0)", True),
        ("np.exp(self.q, out=self.q)", True),
        ("np.add(self.q, 1, self.q)", True),
        ("def inner(): self.q[0] = 1", True),
        ("try: return self.random.beta(1, 1)\nexcept Exception: return 0", True),
    ],
)
def test_which_code_may_write(body, writes):
    source = "def method(self, arm):\n " + body.replace("\n", "\n ")
    assert read_code(compile(source, "<test>", "exec").co_consts[0]).writes == writes
