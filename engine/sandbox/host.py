"""The parts of an App that the sandbox is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.components import Record
from engine.components.settings_sources import SettingsSources
from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.extract.frame import FrameState
from engine.platform import Window
from engine.render.renderer import Renderer
from engine.scripting.level import CurrentLevel
from engine.world.mesh_raycaster import MeshRaycaster
from engine.world.scene import Scene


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
    switch_level: Callable[[Path], None]
