"""Files of each format open whole."""

import json

from bandit_experiments import load
from bandit_experiments.study.description import as_code
from support import ROOT

DATA = ROOT / "tests/data"


def test_version_1_with_a_users_class_and_a_lambda(tmp_path):
    load(DATA / "version_1_users_code.npz").save(tmp_path)
    results = load(tmp_path)
    assert results.final("regret", "mine").tolist() == [0.18732128709554674, 0.17660237790085376]
    assert results.final("regret", "lambda").tolist() == [0.16380420520901684, 0.14647375934757292]
    assert as_code(results.setup.agents["mine"]) == "Mine"
    assert (results.setup.chosen, results.setup.key("lambda")) == ({}, None)


def test_version_2_opens_whole():
    expected = json.loads((DATA / "version_2.json").read_text())
    results, suite = load(DATA / "version_2.npz"), load(DATA / "version_2_suite.npz")
    assert {case: dict(swept) for case, swept in suite.swept.items()} == {
        f"steps={n}": {"steps": n} for n in (5, 7)
    }
    for case, found in ("steps=5", results), *suite.items():
        assert (found.setup.agents["mine"]["w"], found.agents) == (80, list(expected[case]))
        for agent, finals in expected[case].items():
            assert {metric: found.final(metric, agent).tolist() for metric in finals} == finals
    setup = results.setup
    assert (setup.chosen, setup.tuning) == ({"tuned": "ε=0.5"}, {"tuned": {"ε=0.5": 1.0, "ε=1": 2.0}})
    assert setup.arm_names == list("abcdefghij")
