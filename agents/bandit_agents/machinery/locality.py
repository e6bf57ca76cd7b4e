"""Whether an arm's score changes only when that arm is observed. In doubt, the answer is no."""

from collections.abc import Mapping
from types import FunctionType

from bandit_agents.machinery.schedule_table import Schedule
from gym_bandits.compiler.fingerprint import attributes_in, fingerprint
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.rewrite import defining_class, inherited_name
from gym_bandits.compiler.uses import uses_in
from gym_bandits.methods.draws import Draws


def scores_are_local(layouts: Mapping[str, Layout]) -> bool:
    """`layouts` has one for each method that the policy's steps call."""
    score = layouts["score"]
    memory = {name for name, field in score.fields.items() if field.kind not in ("number", "array")}
    if score.writes or score.parts or "t" in score.fields or "print" in score.globals:
        return False
    if any(score.fields[name].kind != "per_arm" for name in memory):
        return False
    return all(
        _keeps_to_its_arm(layout, memory) if method in ("score", "observe") else _leaves_alone(layout, memory)
        for method, layout in layouts.items()
        if method != "begin"  # which comes before any score
    )


def _leaves_alone(layout: Layout, memory: set[str]) -> bool:
    may_write = any(each.writes for each in layout.with_parts() if each.kind not in (Draws, Schedule))
    return not may_write or memory.isdisjoint(layout.fields)


def _keeps_to_its_arm(layout: Layout, memory: set[str]) -> bool:
    """Whether `memory` is always indexed with `arm`, and the methods that lead to it are called with it."""
    guarded, waiting = set(memory), dict(layout.methods)
    uses = {name: _uses_by(method.function) for name, method in waiting.items()}
    while leading := [name for name in waiting if guarded & uses[name].keys()]:
        for name in leading:
            method = waiting.pop(name)
            if method.is_static:
                return False
            guarded.add(name)
    return all(at_arm for each in uses.values() for name, at_arm in each.items() if name in guarded)


def _uses_by(method: FunctionType) -> dict[str, bool]:
    """For each name that it uses, whether that is always at its arm. In a helper function it never is."""
    at_arm: dict[str, bool] = {}
    after = defining_class(method)
    for use in uses_in(method.__code__):
        for name in (use.name, inherited_name(use.name, after)) if after else (use.name,):
            at_arm[name] = at_arm.get(name, True) and use.at_arm
    return at_arm | dict.fromkeys(attributes_in(fingerprint(method)[1].functions[1:]), False)
