"""A study's agents: `[[agents]]` tables and `--agent` texts, named and perhaps tuned."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from bandit_experiments.cli.catalogue import Catalogue
from bandit_experiments.cli.names import find, within
from bandit_experiments.cli.recipes import WORDS, Kinds, count, expand, parse, read_recipe, swept_settings
from bandit_experiments.jobs.suite_job import MAX_PAIRS
from bandit_experiments.study.description import Description, as_code, build
from bandit_experiments.study.roster import MAX_AGENTS
from bandit_experiments.study.tuning import Tuned


def agents_of(entries: Sequence[tuple[str, Any]], catalogue: Catalogue, n_cases: int = 1) -> dict[str, Any]:
    """Named agents, from (place, text or table). Each entry is counted before it is made."""
    agents: dict[str, Any] = {}
    total = 0
    for place, given in entries:
        with within(place):
            recipe, name, tune = _entry(given, catalogue)
            if (total := total + count(recipe)) > MAX_AGENTS:
                raise ValueError(f"that makes {total:,} agent settings, and a study may have {MAX_AGENTS:,}")
            if total * n_cases > MAX_PAIRS:
                raise ValueError(
                    f"that makes {n_cases:,} cases × {total:,} agent settings, and the product may be up "
                    f"to {MAX_PAIRS:,}"
                )
            for label, agent in _named(recipe, name, tune, catalogue.agents | catalogue.pieces, agents):
                if label in agents:
                    raise ValueError(f"two agents have the name {label!r}")
                agents[label] = agent
    return agents


def _named(
    recipe: Description, name: str | None, tune: bool, kinds: Kinds, taken: dict[str, Any]
) -> Iterator[tuple[str, Any]]:
    descriptions = expand(recipe)
    agents = build(descriptions, lambda description: kinds[find("type", description.get("type"), kinds)])
    if tune:
        plain = f"tuned {recipe['type']}"
        names = itertools.chain([plain], (f"{plain} #{number}" for number in itertools.count(2)))
        candidates = dict(zip(map(as_code, descriptions), agents, strict=True))
        yield name or next(free for free in names if free not in taken), Tuned(candidates)
        return
    for description, agent in zip(descriptions, agents, strict=True):
        point = ", ".join(f"{key}={as_code(description[key])}" for key in swept_settings(recipe))
        yield f"{name} ({point})" if name and point else name or as_code(description), agent


def _entry(given: object, catalogue: Catalogue) -> tuple[Description, str | None, bool]:
    """Its recipe, its name, and whether it is tuned."""
    if isinstance(given, str):
        given = parse(given, catalogue.agents, catalogue.pieces)
    if not isinstance(given, dict):
        raise ValueError(f"must be an [[agents]] table, got {given!r}")
    recipe, extras = read_recipe(given, catalogue.agents, catalogue.pieces, also=["name", "tune"])
    if not isinstance(name := extras.get("name"), str | None) or name == "":
        raise ValueError(f"name must be text in quotes, got {name!r}")
    if (tune := WORDS.get(str(extras.get("tune", False)).strip().casefold())) is None:
        raise ValueError(f"tune must be true or false, got {extras['tune']!r}")
    return recipe, name, tune
