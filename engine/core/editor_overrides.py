"""The switches by which the sandbox takes over a running game."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class EditorCamera(NamedTuple):
    """The sandbox's free camera, which is no entity."""

    position: NDArray[np.floating[Any]]  # in the world
    basis: NDArray[np.floating[Any]]  # its right, up and back, as columns
    culls_for_player: bool


@dataclass
class EditorOverrides:
    """What the sandbox asks of the frame. Only the sandbox writes it."""

    speed: float = 1  # of the game. At 0, none of the game's code runs
    steps_requested: int = 0  # grows by one for each single step
    camera: EditorCamera | None = None
    hides_hud: bool = False
