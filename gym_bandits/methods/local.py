"""The numbers in `self._local`, which last for one call of a method.

Most calls of a method never need its slow branches, such as a second try at a random draw, and a loop
without them vectorises. So a method that changes nothing is first called in a hurry, with few TRIES. Where
it would have needed more, it sets GAVE_UP, and is called again. The result is the same either way.
"""

STREAM, STEP, ARM, DRAWN, TRIES, GAVE_UP = range(6)

PATIENT = 3  # as TRIES: no limit
NO_ARM = -1  # as ARM: the method is not `score`
