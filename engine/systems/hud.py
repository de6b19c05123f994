"""Draws the game's widgets over the scene."""

from collections.abc import Callable

import esper

from engine.components import HudChoice
from engine.core.editor_overrides import EditorOverrides
from engine.core.errors import WarnOnce, unknown
from engine.extract.cameras import PlacedCamera
from engine.extract.frame import Frame, FrameState
from engine.hud.appearance import Attention, parts_of
from engine.hud.layout import HudLayout
from engine.hud.painter import Painter, Quad, quads_of
from engine.hud.placing import Placed
from engine.render.renderer import Renderer


class HudSystem(esper.Processor):
    """Draws the HUD. `attention` tells it which controls the player is at."""

    def __init__(
        self,
        layout: HudLayout,
        overrides: EditorOverrides,
        frame_state: FrameState,
        renderer: Renderer,
        warn_once: WarnOnce,
        attention: Callable[[], Attention] = Attention,
    ) -> None:
        self._layout, self._renderer, self._warn_once = layout, renderer, warn_once
        self._overrides, self._frame_state, self._attention = overrides, frame_state, attention
        self._painter = Painter(renderer, warn_once)
        self._placed, self._attended = layout.placed, Attention()
        self._by_widget: dict[Placed, list[Quad]] = {}
        self._quads: list[Quad] = []

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame is None or renderer.canvas.picture is None or self._overrides.hides_hud:
            return
        if self.has_news(frame):
            self._describe(self._attention())
        elif not self._placed:
            return
        renderer.load(frame)
        self._painter.draw(self._quads, renderer.canvas.picture)

    def has_news(self, frame: Frame) -> bool:
        """Lay the widgets out, and return whether they look different from when last drawn."""
        if self._overrides.hides_hud:
            return False
        main, layout = frame.main, self._layout
        if not (self._placed or layout.may_have_widgets()):
            return False
        layout.update((frame.origin, PlacedCamera(main.entity, main.camera, main.viewport, None)))
        if not (layout.placed or self._placed):
            return False
        return layout.placed is not self._placed or self._attention() != self._attended

    def _describe(self, attention: Attention) -> None:
        """Work out the quads of the widgets that were laid out again, or that look different."""
        layout, known, by_widget = self._layout, self._by_widget, {}
        restyled = {*attention[:3], *self._attended[:3]} if attention != self._attended else ()
        gone = known.keys() - layout.placed
        before = {(it.entity, id(it.widget)): known[it] for it in gone}
        for placed in layout.placed:
            if placed in known and placed.entity not in restyled:
                by_widget[placed] = known[placed]
            elif placed.rect.inset(-64, -64).within(placed.clip).height:  # with any shadow
                self._check(placed)
                old = known.get(placed) or before.get((placed.entity, id(placed.widget)), [])
                by_widget[placed] = quads_of(parts_of(placed, layout, attention), placed.clip, old)
        self._by_widget, self._placed, self._attended = by_widget, layout.placed, attention
        self._quads = [quad for quads in by_widget.values() for quad in quads]

    def _check(self, placed: Placed) -> None:
        choice = placed.widget
        if isinstance(choice, HudChoice) and choice.options and choice.value not in choice.options:
            message = unknown(
                f"option of the HudChoice {choice.text!r}:", choice.value, choice.options
            )
            self._warn_once.warn(f"choice {choice.text}", message)
