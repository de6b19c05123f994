"""Shows what a selected camera sees, in a corner of the viewport."""

from slimgui import imgui
from slimgui.imgui import WindowFlags

from engine.components import Camera
from engine.core.editor_overrides import CameraPreview
from engine.extract.frame import Frame
from engine.resources.render_texture import RenderTexture
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outliner_rows import label_of
from engine.sandbox.painter import Painter
from engine.sandbox.viewport.projection import Area
from engine.world.journal import component_of

_WIDTH, _MARGIN = 280, 10  # points
_FLAGS = (
    WindowFlags.NO_DECORATION
    | WindowFlags.NO_MOVE
    | WindowFlags.ALWAYS_AUTO_RESIZE
    | WindowFlags.NO_FOCUS_ON_APPEARING
)


class Preview:
    """Has the active entity's camera drawn into a texture, and shows that."""

    def __init__(self, state: EditorState) -> None:
        self._state, self.is_wanted = state, True
        self._target: RenderTexture | None = None

    def show(self, frame: Frame, area: Area, painter: Painter) -> None:
        host, entity = self._state.host, self._state.selected or 0
        camera = component_of(entity, Camera) if self.is_wanted else None
        host.overrides.preview = None
        if not camera or any(it.entity == entity and not it.target for it in frame.views):
            self._target = None  # the window shows it already
            return
        _, _, across, up = camera.viewport or (0, 0, 1, 1)
        width, height = camera.target.size if camera.target else frame.size
        aspect = width * across / (height * up)
        longest = max(min(_WIDTH, 0.45 * (area.right - area.left)), 16)
        points = (longest, longest / aspect) if aspect > 1 else (longest * aspect, longest)
        size = tuple(max(round(it * host.display.pixel_ratio), 1) for it in points)
        if not self._target or self._target.size != size:
            self._target = RenderTexture(size)
        host.overrides.preview = CameraPreview(entity, self._target)
        drawn = next((it.target for it in frame.views if it.entity == entity), None)
        if drawn is None:
            return
        imgui.set_next_window_pos((area.right - _MARGIN, area.bottom - _MARGIN), pivot=(1, 1))
        if imgui.begin("preview", flags=_FLAGS)[0]:
            imgui.text_disabled(f"What {label_of(entity)[:28]} sees")
            imgui.image(painter.image_id(host.renderer.uploads.drawn(drawn).picture), points)
        imgui.end()
