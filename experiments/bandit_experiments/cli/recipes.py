"""Recipes: descriptions of agents in which a list sweeps a setting. Text is parsed, never evaluated."""

import ast
import itertools
import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from bandit_experiments.cli.catalogue import REQUIRED, settings_of
from bandit_experiments.cli.names import find, with_keys, within
from bandit_experiments.study.description import Description, Kind, flatten
from bandit_experiments.study.grids import NEVER_SWEPT

WORDS = {"none": None, "true": True, "false": False}  # TOML has no None

Kinds = Mapping[str, Kind]


def read_recipe(
    table: Mapping[str, Any], kinds: Kinds, pieces: Kinds, also: Sequence[str] = ()
) -> tuple[Description, dict[str, Any]]:
    """Check {"type": one of `kinds`, setting: value, ...}, in which a value may be one of `pieces`.

    Gives the recipe, and the values of those keys in `also` that are not settings.
    """
    types = [value for key, value in table.items() if key.casefold() == "type"]
    if not types:
        near = "".join(f", not {key!r}" for key, value in table.items() if str(value) in kinds)
        raise ValueError(f"needs a key 'type'{near}. Allowed types: {', '.join(kinds)}")
    kind = find("type", types[0], kinds)
    defaults = settings_of(kinds[kind])
    given = with_keys("setting", table, list(dict.fromkeys(["type", *also, *defaults])))
    for name, default in defaults.items():
        if default is REQUIRED and name not in given:
            raise ValueError(f"{kind} needs {name}")
    settings = {name: _setting(name, given[name], pieces) for name in defaults if name in given}
    return settings | {"type": kind}, {key: given[key] for key in also if key in given.keys() - defaults}


def count(recipe: object) -> int:
    """How many descriptions `expand` would give."""
    if isinstance(recipe, list):
        return sum(count(choice) if isinstance(choice, dict) else 1 for choice in recipe)
    return math.prod(map(count, recipe.values())) if isinstance(recipe, dict) else 1


def expand(recipe: object) -> list[Any]:
    """A description for every combination of the swept settings."""
    if isinstance(recipe, list):
        return [each for it in recipe for each in (expand(it) if isinstance(it, dict) else [it])]
    if isinstance(recipe, dict):
        combinations = itertools.product(*map(expand, recipe.values()))
        return [dict(zip(recipe, values, strict=True)) for values in combinations]
    return [recipe]


def swept_settings(recipe: Description) -> list[str]:
    """Those given as a list, or as a schedule or a part that has one."""
    lists = (name for name, value in flatten(recipe).items() if isinstance(value, list))
    return list(dict.fromkeys(name.partition(".")[0] for name in lists))


def _setting(name: str, value: object, pieces: Kinds) -> Any:
    """A setting's value or list of values, with schedules and parts as recipes."""
    if name in NEVER_SWEPT and isinstance(value, list):
        return [value]
    with within(name):
        if value == []:
            raise ValueError("a sweep needs at least one value")
        return [_value(item, pieces) for item in value] if isinstance(value, list) else _value(value, pieces)


def _value(value: object, pieces: Kinds) -> Any:
    if isinstance(value, str) and value.strip().casefold() in WORDS:
        return WORDS[value.strip().casefold()]
    if isinstance(value, str) and ("(" in value or value in pieces):
        value = _table(_node(value), pieces, pieces)
    return read_recipe(value, pieces, pieces)[0] if isinstance(value, dict) else value


def parse(text: str, agents: Kinds, pieces: Kinds) -> dict[str, Any]:
    """As a table, text such as "EpsilonGreedy(0.1, step_size=[0.1, Polynomial(0.7)])"."""
    node = _node(text)
    if isinstance(node, ast.Call) and ast.unparse(node.func).casefold() == "tuned":
        if len(node.args) != 1:
            raise ValueError("Tuned takes one agent, as in Tuned(UCB(c=[0.5, 1]))")
        return _table(node.args[0], agents, pieces, node.keywords) | {"tune": True}
    return _table(node, agents, pieces)


def _node(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, MemoryError):
        raise ValueError(f"cannot read {reprlib.repr(text)}; write it as Name(setting=value, ...)") from None


def _table(node: ast.expr, kinds: Kinds, pieces: Kinds, more: Sequence[ast.keyword] = ()) -> dict[str, Any]:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    kind = find("type", ast.unparse(call.func), kinds)
    names = list(settings_of(kinds[kind]))
    if len(call.args) > len(names):
        raise ValueError(
            f"{kind} has {len(names)} settings ({', '.join(names)}), but got {len(call.args)} values"
        )
    table: dict[str, Any] = {"type": kind}
    by_name = [(keyword.arg or "**", keyword.value) for keyword in (*call.keywords, *more)]
    for name, value in *zip(names, call.args, strict=False), *by_name:
        if name in table:
            raise ValueError(f"{name} is given twice")
        with within(name):
            table[name] = _literal(value, pieces)
    return table


def _literal(node: ast.expr, pieces: Kinds) -> Any:
    if isinstance(node, ast.List):
        return [_literal(item, pieces) for item in node.elts]
    if isinstance(node, ast.Call):
        return _table(node, pieces, pieces)
    if isinstance(node, ast.Name):
        return node.id
    try:
        return ast.literal_eval(node)
    except ValueError:
        shown = reprlib.repr(ast.unparse(node))
        raise ValueError(f"must be a plain number, a list, a schedule or a part, got {shown}") from None
