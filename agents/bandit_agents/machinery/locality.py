"""Whether an arm's score changes only when that arm is observed."""

from collections.abc import Mapping

from gym_bandits.compiler.layout import Layout
from gym_bandits.methods.binding import own_classes


def scores_are_local(policy: object, layouts: Mapping[str, Layout]) -> bool:
    return bool(vars(own_classes(policy)[0]).get("local_scores"))
