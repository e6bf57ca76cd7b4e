"""The window of `render_mode="human"`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.envs.render import METADATA

MOST_RUNS = 16  # that one window shows
DOTS_PER_INCH = 100


class Window:
    """Opens at the first frame, and stays shut once closed. A copy of an environment gets its own."""

    def __init__(self) -> None:
        self.image: Any = None
        self._closed = False

    def show(self, frames: Sequence[NDArray[np.uint8]]) -> None:
        """Show a frame for each run, for as long as one frame lasts."""
        if self._closed:
            return
        picture = _tile(frames)
        if self.image is None:
            self._open(picture)
        self.image.set_data(picture)
        self.image.figure.canvas.draw_idle()
        self.image.figure.canvas.start_event_loop(1 / METADATA["render_fps"])

    def close(self) -> None:
        if self.image is not None:
            self.image.figure.canvas.manager.destroy()
        self._forget()

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, ()

    def _forget(self, *_: object) -> None:
        self.image, self._closed = None, True

    def _open(self, picture: NDArray[np.uint8]) -> None:
        import matplotlib.pyplot as plt  # slow to import, and only this mode needs it

        height, width, _ = np.divide(picture.shape, DOTS_PER_INCH)
        # Not plt.figure(), or the user's next plt.plot() would draw here.
        manager = plt.new_figure_manager(0, figsize=(width, height), dpi=DOTS_PER_INCH)  # type: ignore[no-untyped-call]
        manager.canvas.mpl_connect("close_event", self._forget)
        manager.set_window_title("True values")
        axes = manager.canvas.figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self.image = axes.imshow(picture)
        manager.canvas.figure.show(warn=False)


def _tile(frames: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """The frames in a grid, each in a black border, with white where the last row is short."""
    frames = [np.pad(frame, ((1, 1), (1, 1), (0, 0))) for frame in frames]
    columns = math.ceil(math.sqrt(len(frames)))
    padded = [*frames, *[np.full_like(frames[0], 255)] * (-len(frames) % columns)]
    return np.vstack([np.hstack(padded[first : first + columns]) for first in range(0, len(padded), columns)])
