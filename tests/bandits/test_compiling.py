"""The disk cache, other processes, and running with no compiler."""

import dataclasses
import json
import os
import shutil
import types

import pytest
from gymnasium.spaces import Discrete

from bandit_agents import Policy, variable
from bandit_experiments import run
from support import AGENTS, REFLECTED, ROOT, python

JOB = """
import gymnasium as gym
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    env = gym.make("gym_bandits:Bandit10-Stationary-v0", means=[2], reward_std=0)
    env.reset(seed=0)
    total = sum(env.step(0)[1] for _ in range(3))
print(total, "compiled" if compiles.buffer else "cached")
"""
STUDY = """
from numba.core import event
from bandit_agents import UCB
from bandit_experiments import run
with event.install_recorder("numba:compile") as compiles:
    run("Bandit10-Drift-v0", {"a": UCB()}, runs=2, steps=3)
print("compiled" if compiles.buffer else "cached")
"""


@pytest.fixture
def install(tmp_path):
    for package in "gym_bandits", "agents/bandit_agents", "experiments/bandit_experiments":
        source = ROOT / package
        shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def job(folder, *arguments, **variables):
    home = {"NUMBA_CACHE_DIR": "", "HOME": str(folder / "home"), "XDG_CACHE_HOME": str(folder / "home")}
    env = os.environ | home | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    return python(*arguments or ("-c", JOB), cwd=folder, env=env).strip()


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_a_second_run_compiles_nothing_and_an_edit_to_a_callee_is_seen(install):
    assert [job(install), job(install)] == ["6.0 compiled", "6.0 cached"]
    assert {path.relative_to(install).parts[0] for path in install.rglob("*.kernel")} == {"home"}
    edit(install / "gym_bandits/problems/rewards.py", "[run] * std", "[run] * std + 1")
    assert job(install) == "9.0 compiled"


def test_a_second_study_compiles_nothing():
    python("-c", STUDY)
    assert python("-c", STUDY).strip() == "cached"


def test_it_runs_with_nowhere_to_write(install):
    # Permissions do not stop root, but a file in a folder's place stops everyone.
    for package in list(install.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    (install / "home").touch()
    assert job(install) == "6.0 compiled"
    assert not list(install.rglob("*.kernel"))


SCRIPT = """
from gymnasium.spaces import Discrete
from numba.core import event
from bandit_agents import Policy, variable
import tools

BONUS = 100

class Mine(Policy):
    total = variable(0)

    def score(self, arm):
        return 0

    def observe(self, arm, reward):
        self.total = 1000 + BONUS + tools.helper(reward)

agent = Mine()
with event.install_recorder("numba:compile") as compiles:
    agent.reset(Discrete(2))
    agent.update(0, 1.0)
print(agent.total, "compiled" if compiles.buffer else "cached")
"""
TOOLS = "import numba\nSCALE = 10\n@numba.njit\ndef helper(x):\n    return SCALE * x + 1\n"


@pytest.fixture
def script(tmp_path):
    """It shares its name with a package of ours."""
    (tmp_path / "tools.py").write_text(TOOLS)
    (tmp_path / "bandit_experiments.py").write_text(SCRIPT)
    assert job(tmp_path, "bandit_experiments.py") == "1111.0 compiled"
    return tmp_path / "bandit_experiments.py"


def test_an_edit_to_a_method_a_global_or_a_helper_is_seen_and_no_other(script):
    folder, tools = script.parent, script.with_name("tools.py")
    for path, old, new, total in [
        (script, "= 1000 +", "= 2000 +", 2111),
        (script, "BONUS = 100", "BONUS = 200", 2211),
        (tools, "SCALE = 10", "SCALE = 20", 2221),
        (tools, "x + 1", "x + 2", 2222),
    ]:
        edit(path, old, new)
        assert job(folder, script) == f"{total}.0 compiled"
    (folder / "unrelated.py").write_text("BONUS = 0")
    assert job(folder, script) == "2222.0 cached"


def test_a_module_that_is_used_as_a_value_counts_whole_on_disk(script):
    folder = script.parent
    (folder / "tools.py").write_text("import cfg\ndef helper(x, c=cfg):\n    return c.RATE\n")
    for rate, outcome in (1, "1101.0 compiled"), (2, "1102.0 compiled"), (1, "1101.0 cached"):
        (folder / "cfg.py").write_text(f"import numpy as np\nRATE = {rate}\n")
        assert job(folder, script) == outcome


def test_helpers_take_a_users_modules_and_objects_as_they_are_at_each_reset(monkeypatch):
    @dataclasses.dataclass
    class Rates:
        rate: float

        @property
        def bonus(self):
            return float(os.environ["BONUS"])

    random_walks, low, high = types.ModuleType("random_walks"), Rates(10), Rates(200)

    def by_default(c=random_walks):
        return c.RATE

    def rate_of(rates):
        return rates.rate

    class Mine(Policy):
        total = variable(0)

        def score(self, arm):
            return 0

        def observe(self, arm, reward):
            self.total = by_default() + random_walks.STEP + rate_of(low) + rate_of(high) + low.bonus

    agent, random_walks.STEP = Mine(), 0.5
    for rate, high.rate, bonus, total in (
        (1, 200, 0, 211.5),
        (2, 200, 0, 212.5),
        (2, 300, 0, 312.5),
        (2, 300, 7, 319.5),
    ):
        random_walks.RATE = rate
        monkeypatch.setenv("BONUS", str(bonus))
        agent.reset(Discrete(2))
        agent.update(0, 1.0)
        assert agent.total == total


def test_a_damaged_cache_is_mended_and_another_processor_may_share_it(script):
    folder, kernels = script.parent, list(script.parent.rglob("*.kernel"))
    assert len(kernels) > 1
    for index, path in enumerate(kernels):
        path.write_bytes(path.read_bytes()[: 500 * index])  # the first is emptied
    assert job(folder, script) == "1111.0 compiled"
    assert job(folder, script, NUMBA_CPU_NAME="generic") == "1111.0 compiled"
    assert len(list(folder.rglob("*.kernel"))) == 2 * len(kernels)
    assert job(folder, script) == "1111.0 cached"


POOL = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from bandit_experiments import run

if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for executor in pool, None:
            results = run("Bandit10-Drift-v0", USERS, runs=3, steps=99, executor=executor)
            print([results.final("regret", name).tolist() for name in USERS])
"""


def test_a_policy_with_no_source_file_goes_to_other_processes():
    there, here = python("-c", (ROOT / "tests/policies.py").read_text("utf-8") + POOL).splitlines()
    assert there == here


PLAIN = """
from bandit_agents import Greedy
from bandit_experiments import run
from support import AGENTS, REFLECTED

for loop in "gym", "compiled":
    results = run(REFLECTED, AGENTS, runs=2, steps=25, loop=loop)
    print([results.final("regret", name).tolist() for name in AGENTS])

class Curious(Greedy):
    def observe(self, arm, reward):
        super().observe(arm, reward)
        print("step", self.t)
        breakpoint()

run(REFLECTED, {"a": Curious(initial_value=7)}, runs=1, steps=1, env_kwargs={"means": [0.5, 0.5]})
"""


def test_with_no_compiler_the_numbers_are_the_same_and_one_can_debug():
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONBREAKPOINT": ""}
    typed = "p 'highest', float(self.values.max())\nc\n"
    printed = python("-W", "error", "-c", PLAIN, cwd=ROOT / "tests", env=env, input=typed).splitlines()
    compiled = run(REFLECTED, AGENTS, runs=2, steps=25)
    for line in printed[:2]:
        assert json.loads(line) == [compiled.final("regret", name).tolist() for name in AGENTS]
    assert printed[2] == "step 1"
    assert "('highest', 7.0)" in "".join(printed[3:])
