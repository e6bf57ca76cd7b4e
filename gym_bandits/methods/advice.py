"""What to write in place of code that cannot be compiled."""

from gym_bandits.compiler.explain import Advice

MEMORY = "per_arm(0) or variable(0)"

ADVICE: Advice = {
    r"ignores the seed": "take numbers from self.random",
    r"self\.(\w+) cannot be set": rf"declare \1 = {MEMORY} in the class; self.\1[:] = 0 fills an array",
    r"only memory can be changed": f"declare it in the class, with {MEMORY}",
    r"Draws has no": "self.random has uniform, normal, integer, beta, gamma, exponential and categorical",
    r"has no .* 'probability'": 'it comes with selection = "softmax" or "proportional"',
    r"cannot be formatted": 'give print its values one by one, as in print("arm", arm)',
}
