"""`python tests/pin.py` pins the numbers of each new id and agent. It never changes an entry."""

import json

import gymnasium as gym

from bandit_experiments import run
from support import AGENTS, ENV_IDS, REFLECTED, ROOT, endless

PINNED = ROOT / "tests/data/pinned.json"


def env_numbers(env_id):
    env = gym.make(env_id, **endless(env_id))
    env.reset(seed=2027)
    steps = [env.step(step % 3) for step in range(3000)]
    later = steps[-1][4]["true_values"][:3].tolist(), env.reset()[1]["true_values"][:3].tolist()
    return [[step[1] for step in steps[:8]], *later]


def agent_numbers(name):
    return run(REFLECTED, {name: AGENTS[name]}, runs=3, steps=300, seed=2027).final("regret", name).tolist()


def pin(path=PINNED):
    """Add the missing entries, one a line, and return their names."""
    entries = json.loads(path.read_text("utf-8"))
    makers = dict.fromkeys(ENV_IDS, env_numbers) | dict.fromkeys(AGENTS, agent_numbers)
    new = {name: numbers(name) for name, numbers in makers.items() if name not in entries}
    lines = (f"{json.dumps(name)}: {json.dumps(numbers)}" for name, numbers in (entries | new).items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    return list(new)


if __name__ == "__main__":
    print("Pinned:", ", ".join(pin()) or "nothing new")
