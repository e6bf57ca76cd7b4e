"""A digest of our own source. Every file counts, except those that only present results."""

import hashlib
import re
from pathlib import Path

import bandit_agents
import gym_bandits

# Nothing that plays runs imports these parts of `bandit_experiments`. A test holds that.
PRESENTATION = "cli", "figures", "output", "results", "script"

# A docstring, a string (which is kept, with any # in it), or a comment.
_PROSE = re.compile(
    r'''(?:\A|(?<=:\n))[ ]*""".*?"""|(""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#[^\n]*''', re.DOTALL
)
_PACKAGES = Path(gym_bandits.__file__).parent, Path(bandit_agents.__file__).parent, Path(__file__).parents[1]


def is_presentation(module: str) -> bool:
    return any(f"{module}.".startswith(f"bandit_experiments.{part}.") for part in PRESENTATION)


def _digest() -> str:
    """Without comments, docstrings and empty lines. It is the same with either line ending."""
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for package in _PACKAGES
        for path in package.rglob("[!.]*.py")
    }
    texts = (files[module].read_text("utf-8") for module in sorted(files) if not is_presentation(module))
    code = "\n".join(_PROSE.sub(r"\1", text) for text in texts)
    lines = filter(None, map(str.rstrip, code.splitlines()))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


OUR_CODE = _digest()
