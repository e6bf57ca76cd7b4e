"""Who may import whom."""

import ast
import functools
import graphlib
import importlib

import pytest

from support import ROOT

PACKAGES = {"gym_bandits": ROOT, "bandit_agents": ROOT / "agents", "bandit_experiments": ROOT / "experiments"}

# As in docs/architecture.md: each may import only those before it.
LAYERS = [
    *(f"gym_bandits.{name}" for name in ("atomic", "compiler", "core", "methods", "problems", "envs")),
    "gym_bandits",
    "bandit_agents",
    *(f"bandit_experiments.{name}" for name in ("study", "measures", "storage", "simulation", "output")),
    *(f"bandit_experiments.{name}" for name in ("results", "jobs")),
    "bandit_experiments",
    "bandit_experiments.cli",
]
FILES = {
    ".".join(path.relative_to(home).with_suffix("").parts).removesuffix(".__init__"): path
    for package, home in PACKAGES.items()
    for path in (home / package).rglob("*.py")
}


def imports(path):
    """Each (module, name) that the file imports, in functions and for type checkers too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)


@pytest.mark.parametrize("script", sorted(ROOT.glob("experiments/*.py")), ids=lambda path: path.name)
def test_a_script_imports_only_public_names(script):
    for module, name in imports(script):
        if module.partition(".")[0] in PACKAGES:
            public = getattr(importlib.import_module(module), "__all__", ())
            assert name in public if name else public, f"{module}.{name} is not public"


@functools.cache
def modules_used_by(module):
    """Of ours. `from package import module` counts as the module."""
    named = (f"{home}.{name}" if f"{home}.{name}" in FILES else home for home, name in imports(FILES[module]))
    return FILES.keys() & named


def layer(module):
    return LAYERS.index(module) if module in LAYERS else layer(module.rpartition(".")[0])


def test_no_imports_go_in_a_circle():
    order = graphlib.TopologicalSorter({module: modules_used_by(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def test_imports_point_one_way():
    pairs = [(module, used) for module in FILES for used in modules_used_by(module)]
    assert [(module, used) for module, used in pairs if layer(used) > layer(module)] == []
    for_agents = {LAYERS[layer(used)] for module, used in pairs if module.startswith("bandit_agents")}
    assert for_agents == {"gym_bandits.compiler", "gym_bandits.core", "gym_bandits.methods", "bandit_agents"}
