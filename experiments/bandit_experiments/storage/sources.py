"""Digests of our source files, for the code that all agents or all problems share."""

import hashlib
import re
from pathlib import Path

import bandit_agents
import gym_bandits

# A docstring, a string (which is kept, with any # in it), or a comment.
_PROSE = re.compile(
    r'''(?:\A|(?<=:\n))[ ]*""".*?"""|(""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#[^\n]*''', re.DOTALL
)
_BANDITS, _AGENTS = Path(gym_bandits.__file__).parent, Path(bandit_agents.__file__).parent
_EXPERIMENTS = Path(__file__).parents[1]


def _modules(package: Path, *patterns: str) -> dict[str, str]:
    """The source of each module that matches, by its name. It is the same with either line ending."""
    paths = (path for pattern in patterns for path in package.glob(f"{pattern}.py"))
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text("utf-8")
        for path in paths
        if not path.name.startswith(".")
    }


def _digest(modules: dict[str, str]) -> str:
    """Without comments, docstrings and empty lines."""
    code = _PROSE.sub(r"\1", "\n".join(modules[name] for name in sorted(modules)))
    lines = filter(None, map(str.rstrip, code.splitlines()))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


_FOR_POLICIES = _modules(_AGENTS, "machinery/*", "policy")
_FOR_ALL = {
    **_modules(
        _BANDITS, "compiler/*", "core/*", "envs/*", "problems/base", "problems/rewards", "problems/walk*"
    ),
    **_modules(_AGENTS, "agent"),
    **_modules(
        _EXPERIMENTS,
        "study/experiment",
        "measures/tally",
        "measures/recorder",
        "simulation/*_loop",
        "simulation/tasks",
    ),
}
del _FOR_ALL["gym_bandits.compiler.explain"], _FOR_ALL["gym_bandits.envs.render"]  # messages and pictures

POLICY_MACHINERY, SHARED_CODE = _digest(_FOR_POLICIES), _digest(_FOR_ALL)
DIGESTS = dict.fromkeys(_FOR_POLICIES, POLICY_MACHINERY) | dict.fromkeys(_FOR_ALL, SHARED_CODE)

# What a worker may run, whatever the study.
OUR_CODE = WORKERS_CODE = _digest(
    _modules(_BANDITS, "**/*")
    | _modules(_AGENTS, "**/*")
    | _modules(_EXPERIMENTS, "study/experiment", "study/learner", "measures/*", "simulation/*")
)
