"""A step of any bandit: a list of compiled stages, called by address. So it is compiled once for them all."""

from gym_bandits.compiler.jit import jitable
from gym_bandits.compiler.primitives import call_program, pointer_to
from gym_bandits.core.arrays import Floats, Ints

# A batch's control array holds a handle for each of these stages, or 0 for one that it lacks.
STARTING = "begin", "start_words", "start_normals", "first_value"
ADVANCING = "advance", "moves"
MOVING = "prepare", "move_words", "move_normals", "choice_words", "choose_arms", "next_value"
RANKING = "best_value", "best_arm"
STAGES = (*STARTING, *ADVANCING, *MOVING, *RANKING, "pay")
ADVANCE, MOVE, RANK, PAY = (STAGES.index(first) for first in ("advance", "prepare", "best_value", "pay"))

# After them come the stage in progress, whether any run moves, and the addresses that `pay` works on.
STAGE, ANY_MOVES, ACTIONS, REWARDS, REGRETS, CONTROL_SIZE = range(len(STAGES), len(STAGES) + 6)


class BadValue(Exception):
    """Raised by a stage, for `Bandits` to put into words."""


class BadReward(Exception):
    """The same."""


@jitable
def _call_stages(control: Ints, first: int, stop: int) -> None:
    for stage in range(first, stop):
        if control[stage]:
            control[STAGE] = stage
            call_program(control[stage])


def start(control: Ints) -> None:
    _call_stages(control, 0, ADVANCE)
    _call_stages(control, RANK, PAY)


@jitable
def move(control: Ints) -> None:
    """Take every run to its next step."""
    _call_stages(control, ADVANCE, MOVE)
    if control[ANY_MOVES]:
        _call_stages(control, MOVE, PAY)


@jitable
def pay(control: Ints, actions: Ints, rewards: Floats, regrets: Floats) -> None:
    """Pull one arm in each run. That changes nothing, so any number of players may pull in one step."""
    control[ACTIONS], control[REWARDS] = actions.ctypes.data, rewards.ctypes.data
    control[REGRETS] = regrets.ctypes.data
    _call_stages(control, PAY, PAY + 1)


def move_and_pay(control: Ints, runs: int, actions: Ints, rewards: Floats, regrets: Floats) -> None:
    """The arrays hold all the runs of one player, then all those of the next."""
    move(control)
    for first in range(0, actions.size, runs):
        pay(control, actions[first:], rewards[first:], regrets[first:])


def move_and_pay_one(control: Ints, action: int) -> tuple[float, float]:
    """For a single run, whose arrays are in `control` already. To pass them would cost more than the step."""
    pointer_to(control[ACTIONS], 0)[0] = action
    move(control)
    _call_stages(control, PAY, PAY + 1)
    return float(pointer_to(control[REWARDS], 0.0)[0]), float(pointer_to(control[REGRETS], 0.0)[0])
