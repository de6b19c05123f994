"""Why a pixel is dark: each light's terms at one point."""

from dataclasses import dataclass

import numpy as np
from slimgui import imgui

from engine.components import LightComponent
from engine.maths.arrays import Floats
from engine.render.picking import Picked
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outline import label_of
from engine.sandbox.projection import Projection
from engine.world.illumination import sample_lights

_MOST_LISTED = 12
_LIFT = 2e-3  # metres off the surface, since the GPU placed the point in 32 bits


@dataclass(frozen=True)
class Terms:
    """One light's. Their product is what it adds to a white surface."""

    light: int
    strength: float
    falloff: float
    cone: float
    facing: float
    blocker: int | None
    to_light: Floats

    @property
    def level(self) -> float:
        return self.strength * self.falloff * self.cone * self.facing * (self.blocker is None)

    @property
    def verdict(self) -> str:
        reasons = {
            "is switched off": self.strength,
            "is out of range": self.falloff,
            "points elsewhere": self.cone,
            "is behind the surface": self.facing,
        }
        reason = next((reason for reason, term in reasons.items() if term == 0), None)
        return reason or ("is blocked by" if self.blocker else f"adds {self.level:.3g}")


class Probe:
    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.picked: Picked | None = None
        self.terms: list[Terms] = []

    def mark(self, view: Projection) -> None:
        if self.picked and self._state.tool == "probe":
            point = self.picked.point
            length = 70 * view.metres_a_point(point)
            for terms in self.terms:
                if terms.falloff * terms.cone:
                    color = theme.AMBER if terms.level else theme.ALARM
                    view.draw_lines([point, point + terms.to_light * length], color, 2)
            if np.isfinite(spot := view.on_screen(point)).all():
                imgui.get_background_draw_list().add_circle(spot.tolist(), 6, 0xFFFFFFFF, 0, 2)

    def show(self) -> None:
        if not self.picked:
            imgui.text_wrapped("Click a surface, to see what each light does there.")
            return
        count = self._measure(self.picked)
        x, y, z = self.picked.point
        imgui.text_disabled(f"At {x:.2f}, {y:.2f}, {z:.2f} among {count} lights")
        for terms in self.terms:
            imgui.push_id(terms.light)
            imgui.separator()
            self._link(terms.light)
            imgui.same_line()
            imgui.text_colored(theme.AMBER if terms.level else theme.ALARM, terms.verdict)
            if terms.blocker and terms.verdict.endswith("by"):
                imgui.same_line()
                self._link(terms.blocker)
            values = {
                name: getattr(terms, name) for name in ("strength", "falloff", "cone", "facing")
            }
            if imgui.begin_table("terms", 5):
                for name, value in (values | {"shadow": terms.blocker is None}).items():
                    imgui.table_next_column()
                    imgui.text_disabled(name)
                    imgui.text(f"{value:.3g}")
                imgui.end_table()
            imgui.pop_id()
        if count > len(self.terms):
            imgui.text_disabled(f"The other {count - len(self.terms)} matter less here.")

    def _link(self, entity: int) -> None:
        imgui.push_id(entity)
        imgui.text(f"{label_of(entity)} ({entity})")
        imgui.set_item_tooltip("Click to select it")
        if imgui.is_item_clicked():
            self._state.selected, self._state.tool = entity, "move"
        imgui.pop_id()

    def _measure(self, picked: Picked) -> int:
        """Again in each frame, so that it follows edits. Returns how many lights there are."""
        host = self._state.host
        host.raycaster.catch_up()
        point, linear = (
            picked.point + _LIFT * picked.normal,
            host.settings_sources.settings.pipeline == "hdr",
        )
        casters, lights = host.raycaster.casters(), host.scene.slots_with(LightComponent)
        found = sample_lights(host.scene, host.raycaster, point, casters, lights, linear=linear)
        facing = (found.to_light @ picked.normal).clip(min=0)
        distances = np.linalg.norm(found.lights["position"], axis=1)
        order = np.lexsort([distances, found.strength == 0, -found.falloff, -found.unshadowed])
        self.terms = [
            Terms(
                int(found.lights["entity"][index]),
                float(found.strength[index]),
                float(found.falloff[index]),
                float(found.cone[index]),
                float(facing[index]),
                found.blockers.get(index),
                found.to_light[index],
            )
            for index in order[:_MOST_LISTED].tolist()
        ]
        return len(order)
