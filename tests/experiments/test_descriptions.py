"""Agents as plain data: described, built again, and searched for what was swept."""

import sys

import numpy as np
import pytest

from bandit_agents import UCB, Agent, EpsilonGreedy, Part, Polynomial
from bandit_experiments import Case, Tuned, grid
from bandit_experiments.cli.catalogue import Catalogue
from bandit_experiments.cli.entries import agents_of
from bandit_experiments.study.description import as_code, describe, rebuild
from bandit_experiments.study.grids import swept_keywords
from bandit_experiments.study.sweeps import sweeps
from support import DRIFT


class Alarm(Part):
    level: float = 0.75


class Watchful(Agent):
    def __init__(self, width=10, part=None):
        self.width, self.part, self.half = width, part, width / 2

    def start(self): ...
    def choose(self): ...
    def learn(self, actions, rewards): ...


class Wary(Watchful):
    def __init__(self, fear, part, **others):
        super().__init__(width=80, part=part, **others)
        self.fear = fear


def test_users_settings_are_described_and_rebuilt():
    description = describe(Wary(3, Alarm()))
    assert as_code(description) == "Wary(width=80, part=Alarm(level=0.75), half=40.0, fear=3)"
    agent = rebuild(description)
    assert (type(agent), agent.fear, agent.width, agent.part.level) == (Wary, 3, 80, 0.75)
    assert rebuild(describe(EpsilonGreedy(Polynomial(0.5)))).epsilon(4) == 0.5


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        (describe(EpsilonGreedy(lambda t: 0.1)), "only the name of <lambda>"),
        (describe(Watchful(part=np.random.default_rng(0))), "only the name of Generator"),
        (describe(Watchful()) | {"half": 1}, "Watchful cannot be given its stored half, 1"),
        (describe(Watchful()) | {"width": "wide"}, "unsupported operand"),
        ({"type": "Popen", "<code>": "Popen"}, "Popen is not built in"),
        ({"type": "per_arm"}, "per_arm is not built in"),
    ],
)
def test_what_cannot_be_rebuilt_says_why(description, reason):
    with pytest.raises(ValueError, match=reason):
        rebuild(description)


def test_of_two_classes_with_one_name_the_one_that_its_module_holds_is_rebuilt(monkeypatch):
    classes = [type("Twice", (Watchful,), {"__module__": __name__}) for _ in range(2)]
    for kind in classes:
        monkeypatch.setattr(sys.modules[__name__], "Twice", kind, raising=False)
        assert type(rebuild(describe(kind()))) is kind


def test_a_studys_agents_are_named_by_their_call_or_by_what_is_swept():
    texts = [
        "ucb(window=5, c=[1, 2.0])",
        "UCB(c=[3], window=5, name='one')",
        "UCB(c=3, name='fixed')",
        "EpsilonGreedy(Polynomial([0.5, 1]), 0.1, name='fading')",
    ]
    assert describe(agents_of([("", text) for text in texts], Catalogue.built_in())) == describe(
        {
            "UCB(c=1, window=5)": UCB(1, window=5),
            "UCB(c=2.0, window=5)": UCB(2, window=5),
            "one (c=3)": UCB(3, window=5),
            "fixed": UCB(3),
            "fading (epsilon=Polynomial(power=0.5))": EpsilonGreedy(Polynomial(0.5), 0.1),
            "fading (epsilon=Polynomial(power=1))": EpsilonGreedy(Polynomial(1), 0.1),
        }
    )


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        (grid(UCB, c=[2, 1, 3], window=5), [("c", [1, 2, 3])]),
        (grid(UCB, c=[1, 2], window=[5, 9]), [("c", [1, 2])] * 2 + [("window", [5, 9])] * 2),
        (grid(UCB, c=[1, 2]) | grid(EpsilonGreedy, epsilon=[0, 1]), [("c", [1, 2]), ("epsilon", [0, 1])]),
        (
            [EpsilonGreedy(Polynomial(1)), UCB(), EpsilonGreedy(Polynomial(0.5))],
            [("epsilon.power", [0.5, 1])],
        ),
        ([UCB(), UCB()], []),
    ],
)
def test_the_numbers_that_candidates_sweep(candidates, expected):
    found = sweeps(describe(Tuned(candidates).candidates))
    assert sorted((sweep.setting, list(sweep.values.values())) for sweep in found) == expected


def test_the_keywords_that_cases_sweep():
    def swept(cases):
        experiments = {name: case.experiment(1, 0, 10) for name, case in cases.items()}
        return list(swept_keywords(cases, experiments).values())

    assert swept(grid(lambda gap: Case(DRIFT, means=[0, gap]), gap=[1, 2])) == [{"gap": 1}, {"gap": 2}]
    joined = grid(Case, DRIFT, n_arms=[2]) | grid(Case, DRIFT, n_arms=[3])
    assert swept(joined) == [{"n_arms": 2}, {"n_arms": 3}]
    assert swept({"a": Case(DRIFT, means=[0, 1]), "b": Case(DRIFT, means=[0, 2])}) == [{}, {}]
