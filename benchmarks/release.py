"""Today's speed against an earlier commit's: `python benchmarks/release.py [--only WORD ...]`.

Each side has a process of its own, and the two take turns. A ratio above 1 means that today's code is faster.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gymnasium as gym
import tyro

from bandit_agents import GLR, KLUCB, UCB, EpsilonGreedy
from bandit_experiments import run
from grid import every_agent, stepping
from own_code import MOSS, RestartingUCB
from speed import DRIFT, REFLECTED, SHAPES, drift, python_loop, script, shape, sweep
from timing import Job, seconds

ROOT = Path(__file__).parent.parent
BERNOULLI = "Bandit10-Bernoulli-v0"


def play(env_id: str, agent: object, runs: int, steps: int, loop: str = "auto", **keywords: object) -> Job:
    return partial(
        run, env_id, {"a": agent}, runs=runs, steps=steps, loop=loop, workers=1, env_kwargs=keywords
    )


def jobs() -> Iterator[tuple[str, Job]]:
    yield "drift, 2,000 runs, compiled loop", drift(2000)[0]
    yield "13 greedy agents, reflected", sweep(500)[0]
    yield "drift, 16 runs", drift(16)[0]
    yield "drift, 2,000 runs, standard loop", drift(2000, "gym")[0]
    for runs in 1, 2, 4:
        yield f"drift, few runs: {runs}", play(DRIFT, EpsilonGreedy(0.1, 0.1), runs, 50_000)
    for name in SHAPES:
        yield f"shape: {name}", shape(name)[0]
    agents = every_agent() | {
        "MOSS": MOSS(),
        "RestartingUCB": RestartingUCB(),
        "UCB(window)": UCB(window=1000),
    }
    agents |= {"UCB(discount)": UCB(discount=0.99), "KLUCB(GLR)": KLUCB(restart=GLR(0.01, 0.01))}
    for (name, agent), runs in itertools.product(agents.items(), (20, 2000)):
        yield f"agent: {name}, {runs:,} runs", play(BERNOULLI, agent, runs, min(5_000_000 // runs, 50_000))
    for env_id in "Fading-v0", "Bandit10-Switching-v0", "Bandit4-Restless-v0", "Bandit-Table-v0":
        yield f"id: {env_id}", play(env_id, EpsilonGreedy(), 700, 5000)
    for arms, runs in (2, 3000), (37, 300), (1000, 50), (1000, 1):
        yield f"arms: {arms:,}, {runs:,} runs", play(REFLECTED, UCB(), runs, 2000, n_arms=arms)
    for runs in 1, 50:
        yield f"standard loop, {runs} runs", play(DRIFT, UCB(), runs, 5000, "gym")
    for env_id in DRIFT, BERNOULLI, "Fading-v0":
        yield f"env: single {env_id}", lambda id=env_id: stepping(gym.make(id).unwrapped, 50_000)()
        yield f"env: 256 of {env_id}", lambda id=env_id: stepping(gym.make_vec(id, 256), 5000)()
    yield "env: one agent in a Python loop", python_loop
    for name in "testbed.py", "step_size_sweep.py":
        yield f"process: {name}", partial(script, name)


def serve() -> None:
    """Time each job whose name comes in."""
    by_name = dict(jobs())
    for name in sys.stdin:
        print(seconds(by_name[name.rstrip("\n")]), flush=True)


def side(root: Path) -> subprocess.Popen[str]:
    folders = root, root / "agents", root / "experiments", ROOT / "benchmarks"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    command = [sys.executable, "-P", "-c", "import release; release.serve()"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)


def time_on(process: subprocess.Popen[str], name: str) -> float:
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(commit: str = "771e993", only: tuple[str, ...] = ("",), rounds: int = 6) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        with side(Path(folder)) as before, side(ROOT) as now:
            for name, _ in jobs():
                if any(word in name for word in only):
                    times = [(time_on(before, name), time_on(now, name)) for _ in range(rounds + 1)]
                    old, new = map(min, zip(*times[1:], strict=True))
                    print(f"{name:50} {old:8.4f} s {new:8.4f} s {old / new:5.2f}", flush=True)


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
