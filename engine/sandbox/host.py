"""The parts of an App that the sandbox is given."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from engine.components import Record
from engine.components.settings_sources import SettingsSources
from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.saved_state import Resumable
from engine.extract.frame import FrameState
from engine.platform import Window
from engine.platform.speakers import Speakers
from engine.render.renderer import Renderer
from engine.scripting.level import CurrentLevel, Level
from engine.world.mesh_raycaster import MeshRaycaster
from engine.world.scene import Scene


class Levels(Protocol):
    """What the sandbox can do between two frames. `unsaved` is read in the place of those files."""

    def edit(self, path: Path, unsaved: dict[Path, bytes]) -> None:
        """Replace the level with a file's, and ask no question."""

    def follow_file(self, level: Level, path: Path) -> None:
        """Make a level's hot reload load this scene from now on."""

    def begin_playtest(self, unsaved: dict[Path, bytes], prepare: Callable[[], object]) -> None:
        """Set the level aside, build it again in another world, and call `prepare` there."""

    def end_play(self) -> None:
        """Drop a switch of level that is due, and go back to the level set aside, if any."""

    def forget_play_error(self) -> None:
        """Stop showing an error, unless it is of a file that is still broken."""


@dataclass(frozen=True)
class EditorHost:
    """The state that the sandbox reads and changes, and the calls that it makes."""

    scene: Scene
    current: CurrentLevel
    settings_sources: SettingsSources
    controls: InputState
    overlay: Overlay
    display: Display
    clock: Clock
    overrides: EditorOverrides
    frame_state: FrameState
    renderer: Renderer
    raycaster: MeshRaycaster
    window: Window | None
    posed_fields: Callable[[], set[tuple[Record, str]]]  # the fields that clips have written
    resumables: Callable[[], dict[str, Resumable[Any]]]
    memory: dict[str, Any]  # `App.memory`
    speakers: Speakers | None = None
    # Each is called before the next frame, when the level may be replaced.
    requests: deque[Callable[[Levels], object]] = field(default_factory=deque)
