"""A step of any policy: a list of compiled stages, called by address. So it is compiled once for them all."""

from gym_bandits.compiler.jit import jitable
from gym_bandits.compiler.primitives import call_program
from gym_bandits.core.arrays import Ints

# A policy's control array holds a handle for each of these stages, or 0 for one that it lacks.
RATING = "prepare", "draw_normals", "score", "exponentiate", "normalise"
CHOOSING = (*RATING, "select", "pick")
LEARNING = "age", "observe", "observe_each", "rescore"
STAGES = (*CHOOSING, *LEARNING, "begin")
RATED, CHOSEN, BEGIN = len(RATING), len(CHOOSING), STAGES.index("begin")

# After them come two counts from 1, which move together in the usual loop.
T = len(STAGES)  # with each update
DRAW = T + 1  # with each choice, so that acting twice draws twice
CONTROL_SIZE = DRAW + 1


class BadScore(Exception):
    """Raised by a stage, for the engine to put into words."""


class BadPick(Exception):
    """The same."""


@jitable
def _call_stages(control: Ints, first: int, stop: int) -> None:
    for stage in range(first, stop):
        if control[stage]:
            call_program(control[stage])


@jitable
def rate(control: Ints) -> None:
    """Work out the scores, and the probabilities if the policy plays by them."""
    _call_stages(control, 0, RATED)


@jitable
def choose(control: Ints) -> None:
    """Leave each run's action in the batch's `actions`."""
    _call_stages(control, 0, CHOSEN)
    control[DRAW] += 1


@jitable
def learn(control: Ints) -> None:
    """Take in the batch's `actions` and `rewards`."""
    _call_stages(control, CHOSEN, BEGIN)
    control[T] += 1


@jitable
def begin(control: Ints) -> None:
    _call_stages(control, BEGIN, BEGIN + 1)
