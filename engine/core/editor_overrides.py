"""The switches by which the sandbox takes over a running game."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class EditorCamera(NamedTuple):
    """The pose of the sandbox's free camera, which is not an entity."""

    position: NDArray[np.floating[Any]]  # in the world
    basis: NDArray[np.floating[Any]]  # its right, up and back, as columns
    culls_for_player: bool


@dataclass
class EditorOverrides:
    """The sandbox's overrides of the game's speed, camera and HUD. Only the sandbox writes them."""

    speed: float = 1  # of the game. At 0, none of the game's code runs
    steps_requested: int = 0  # grows by one for each single step
    camera: EditorCamera | None = None
    hides_hud: bool = False
