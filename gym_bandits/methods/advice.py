"""What to write in place of code that cannot be compiled."""

from gym_bandits.compiler.explain import Advice

ADVICE = Advice(
    "bandit_agents",
    {
        "ignores the seed": "take numbers from self.random",
        r"self\.(\w+) cannot be set": r"declare \1 = variable(0), or to fill an array, write self.\1[:] = 0",
    },
    "For code that Numba cannot compile, write compiled = False in the class.",
)
