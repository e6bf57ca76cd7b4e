"""The numbers in `self._local`, which last for one call of a method.

Most calls of a method never need its slow branches, such as a second try at a random draw, and a loop
without them vectorises. So a method that changes nothing may first be called with few TRIES. Where it needs
more, `Retry` ends the call at once, and it is called again without a limit.
"""

from gym_bandits.compiler.jit import jitable

STREAM, STEP, ARM, DRAWN, TRIES = range(5)

UNLIMITED = 3  # as TRIES
NO_ARM = -1  # as ARM: the method is not `score`


class Retry(Exception):
    """The call has run out of tries."""


@jitable
def arm_stream(method: int, arm: int) -> int:
    """The stream of a method that is called for each arm."""
    return method + ((arm + 1) << 8)
