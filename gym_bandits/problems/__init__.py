"""How true values start and move: one file for each kind of bandit. Subclass `Walk` to write your own."""

from gym_bandits.methods.memory import per_arm, variable
from gym_bandits.problems.table import P1, P2
from gym_bandits.problems.walk import Walk

__all__ = ["P1", "P2", "Walk", "per_arm", "variable"]
