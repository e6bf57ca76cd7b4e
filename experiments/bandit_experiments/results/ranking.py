"""Which agent is best, and which of the others can be told from it."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from bandit_experiments.measures.metrics import DRAWN
from bandit_experiments.measures.statistics import Comparison, Estimate, against_the_best
from bandit_experiments.output.table import PValue, Ranked

LEVEL = 0.05


class Standing(NamedTuple):
    """A row of `Results.ranking`. The best agent's last two cells are empty."""

    agent: str
    score: Estimate
    verdict: str
    difference_from_best: Estimate | Literal[""] = ""
    p_holm: PValue | Literal[""] = ""


def rank(
    metric: str, scores: Mapping[str, Estimate], compare: Callable[[str, str], Comparison]
) -> list[Standing]:
    """From best to worst. `compare` tests one agent against another."""
    sign = 1 if DRAWN[metric].lower_is_better else -1
    best, *rest = sorted(scores, key=lambda agent: sign * scores[agent].mean)
    gaps = [compare(agent, best) for agent in rest]
    corrected = against_the_best(np.array([gap.p_value for gap in gaps]))
    standings = [Standing(best, scores[best], "best")]
    for agent, gap, p in zip(rest, gaps, corrected, strict=True):
        verdict = "untested" if np.isnan(p) else "worse" if p < LEVEL else "tie"
        standings.append(
            Standing(agent, scores[agent], verdict, Estimate(gap.mean, gap.low, gap.high), PValue(p))
        )
    return standings


def marked(standings: list[Standing]) -> dict[str, Ranked]:
    """Each agent's cell in a column of a table."""
    return {each.agent: Ranked(each.score, each.verdict) for each in standings}


def key_to_marks(tests: str, has_one_run: bool) -> str:
    """The note under a table of marked scores."""
    key = f"* has the best mean; † cannot be told from it ({tests})"
    return f"{key}; ? has one run, too few to test" if has_one_run else key
