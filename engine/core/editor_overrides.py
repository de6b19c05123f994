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
    height: float = 0  # of an orthographic view, in metres; 0 for one in perspective
    reach: float = 0  # how far behind and ahead of `position` an orthographic view sees


class CameraPreview(NamedTuple):
    """A camera that is drawn for the sandbox, whether or not it is active."""

    entity: int
    target: Any  # a RenderTexture


@dataclass
class EditorOverrides:
    """The sandbox's overrides of the game's speed and of what is drawn. Only it writes them."""

    speed: float = 1  # of the game. At 0, none of the game's code runs
    steps_requested: int = 0  # grows by one for each single step
    camera: EditorCamera | None = None
    can_stop: bool = False  # whether F8 would end this play, and put the level back
    hides_hud: bool = False
    hidden: NDArray[np.integer[Any]] | None = None  # entities not drawn, nor what is under them
    preview: CameraPreview | None = None
    covered: tuple[float, ...] = (0, 0, 0, 0)  # points under its panels: left, bottom, right, top
    joints: bool = False  # whether their lines are drawn, even with `Overlay.colliders` off
    preview_light: bool = False  # whether a sun is drawn while the world has no light
