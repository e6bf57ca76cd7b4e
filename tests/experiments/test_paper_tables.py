"""A table at chosen steps, and tables as LaTeX."""

import numpy as np
import pytest
from scipy import stats

from bandit_agents import EpsilonGreedy
from bandit_experiments import Table, run
from bandit_experiments.measures.statistics import Estimate, estimate, paired_at_worst
from support import STATIONARY

AGENTS = {"random": EpsilonGreedy(1), "good": EpsilonGreedy(0.1), "twin": EpsilonGreedy(0.1)}
SCORES = Table(["agent", "x", "y"], [["a", Estimate(1.234, 1.0, 1.468), -0.001]], "An edge.\nAnother.")


@pytest.fixture(scope="module")
def results():
    return run(STATIONARY, AGENTS, runs=30, steps=2500)


@pytest.mark.parametrize("metric", ["regret", "average_regret", "step_reward", "optimal_rate"])
def test_a_column_holds_what_a_shorter_run_ends_with(results, metric):
    table, shorter = results.table(metric, at=[200, 2500]), run(STATIONARY, AGENTS, runs=30, steps=200)
    assert table.columns == ["agent", "step 200", "step 2,500"]
    for agent, early, late in table.rows:
        for cell, values in (early, shorter.final(metric, agent)), (late, results.final(metric, agent)):
            assert cell.score == pytest.approx(
                (values.mean(), *stats.ttest_1samp(values, 0).confidence_interval())
            )


def test_each_step_has_its_marks(results):
    verdicts = [
        [cell.verdict for cell in cells] for _, *cells in results.table(at=np.array([200, 2500])).rows
    ]
    assert verdicts == [["worse"] * 2, ["best"] * 2, ["tie"] * 2]
    assert results.table().rows == results.table(at=2.5e3).rows
    assert run(STATIONARY, AGENTS, runs=1, steps=9).table(at=5).rows[2][1].verdict == "untested"


def test_the_cautious_test_never_claims_more_than_the_paired_one():
    random = np.random.default_rng(0)
    for slope in random.uniform(-2, 2, 50):
        first, noise = random.normal(size=(2, 8))
        for second, is_worst in (slope * first + noise, False), (1 - abs(slope) * first, True):
            cautious = paired_at_worst(estimate(first), estimate(second), 8).p_value
            exact = stats.ttest_rel(first, second).pvalue
            assert cautious == pytest.approx(exact) if is_worst else cautious >= exact


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ([1234], "nearest are 1,230 and 1,235"),
        (2501, "a step in at"),
        ([0], "a step in at"),
        ([], "at least one"),
    ],
)
def test_a_step_that_was_not_kept_is_refused(results, at, message):
    with pytest.raises(ValueError, match=message):
        results.table(at=at)


def test_columns_digits_rules_and_notes():
    assert SCORES.to_latex(columns=["y", "x"], digits=1, booktabs=True).splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"agent & y & x \\",
        r"\midrule",
        r"a & 0.0 & 1.2 $\pm$ 0.2 \\",
        r"\bottomrule",
        r"\end{tabular}",
        "% An edge.",
        "% Another.",
    ]
    with pytest.raises(ValueError, match=r"a column.*'z'"):
        SCORES.to_latex(columns="z")
    with pytest.raises(ValueError, match="digits"):
        SCORES.to_latex(digits=-1)


def test_a_wide_table_goes_on_below():
    cases = [f"drift={number}" for number in range(20)]
    table = Table(["agent", *cases], [["a", *range(20)]])
    headers = [
        line.removesuffix(r" \\") for line in table.to_latex().splitlines() if line.startswith("agent")
    ]
    assert [case for header in headers for case in header.split(" & ")[1:]] == cases
    assert max(map(len, headers)) < 72
    assert table.to_latex(width=None).count(r"\begin") == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("θ̂", r"\ensuremath{\hat{\theta}}"),
        ("ᾱ", r"\ensuremath{\bar{\alpha}}"),
        ("ẋ", r"\ensuremath{\dot{x}}"),
        ("Q̂", r"\ensuremath{\hat{Q}}"),
        ("ℓ′", r"\ensuremath{\ell}\ensuremath{^\prime}"),
        ("10⁻³", r"10\ensuremath{^-}\ensuremath{^3}"),
        ("Qₜ ≠ 𝜃", r"Q\ensuremath{_t} \ensuremath{\neq} \ensuremath{{\theta}}"),
        ("Cesa\N{COMBINING GRAVE ACCENT}", "Cesà"),
    ],
)
def test_mathematics_in_a_name(name, expected):
    assert Table([name], []).to_latex().splitlines()[2] == rf"{expected} \\"
