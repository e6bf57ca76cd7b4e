"""Slips in a policy that would give a plausible, wrong result."""

import functools
from collections.abc import Mapping

from bandit_agents.machinery.replaced import check_replaced
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.origin import origin_of
from gym_bandits.compiler.uses import uses_in
from gym_bandits.methods.memory import all_parts
from gym_bandits.methods.names import check_spelling

METHODS = "begin", "prepare", "score", "pick", "age", "observe", "observe_each"
OPTIONS = "selection", "reward_range", "compiled", "fixed_settings"


def check_methods(policy: object, layouts: Mapping[str, Layout]) -> None:
    """`layouts` has one for each method that the policy's steps call."""
    kinds: tuple[type, ...] = tuple(type(each) for _, each in all_parts(policy))
    check_spelling(kinds[0], (*METHODS, *OPTIONS), kinds)
    for kind in kinds[1:]:
        check_spelling(kind, _offered_to(kind), kinds)
    if policy.selection != "highest":  # type: ignore[attr-defined]
        _check_probability(policy, layouts["score"])
    check_replaced(policy, layouts)


@functools.lru_cache(maxsize=256)
def _offered_to(part: type) -> tuple[str, ...]:
    """What a part may replace, such as a detector's `pick`."""
    names = (name for each in part.__mro__ if origin_of(each) == "ours" for name in vars(each))
    return ("compiled", *(name for name in names if not name.startswith("_")))


def _check_probability(policy: object, score: Layout) -> None:
    name = type(policy).__name__
    if "probability" in vars(policy) or hasattr(type(policy), "probability"):
        raise TypeError(f"{name}.probability needs another name: its selection gives methods their own")
    uses = (use for method in score.methods.values() for use in uses_in(method.function.__code__))
    if any(use.of_self and use.name == "probability" for use in uses):
        raise TypeError(f"{name}.score reads self.probability, which is made from the scores")
