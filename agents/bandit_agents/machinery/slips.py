"""Slips in a policy that would give a plausible, wrong result."""

from collections.abc import Mapping

from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import Members


def check_methods(policy: object, members: Members, layouts: Mapping[str, Layout]) -> None:
    if "probability" in layouts["score"].fields and "probability" not in vars(policy):
        raise TypeError(
            f"{type(policy).__name__}.score reads self.probability, which is made from the scores"
        )
