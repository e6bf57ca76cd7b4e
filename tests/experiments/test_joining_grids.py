"""No way of joining grids drops a name."""

import operator

import pytest

from bandit_agents import UCB
from bandit_experiments import grid


def updated(first, second):
    first.update(second)
    return first


JOINS = {
    "|": operator.or_,
    "|=": operator.ior,
    "update": updated,
    "update with pairs": lambda first, second: updated(first, iter(second.items())),
    "grid | dict": lambda first, second: first | dict(second),
    "dict | grid": lambda first, second: dict(first) | second,
    "a second |": lambda first, second: first | {} | dict(second),
    "|= after |": lambda first, second: operator.ior(first | {}, second),
}


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_a_shared_name_is_refused_and_changes_nothing(join):
    first = grid(UCB, c=[1, 2])
    with pytest.raises(ValueError, match=r"both sides.*'UCB\(c=2\)'"):
        join(first, grid(UCB, c=[3, 2]))
    assert list(first) == ["UCB(c=1)", "UCB(c=2)"]


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_other_names_join_in_order_and_the_same_entry_is_no_clash(join):
    first = grid(UCB, c=[2, 1])
    joined = join(first, grid(UCB, c=[3]) | first)
    assert [(name, agent.c) for name, agent in joined.items()] == [(f"UCB(c={c})", c) for c in (2, 1, 3)]
