"""The "Why dark?" tool, which shows what each light contributes at a clicked point."""

from dataclasses import dataclass

import numpy as np
from slimgui import imgui

from engine.components import LightComponent
from engine.maths.arrays import Floats
from engine.render.bounce.inspection import bounced_level
from engine.render.picking import Picked
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.outliner_rows import label_of
from engine.sandbox.viewport.projection import Projection
from engine.world.illumination import sample_lights

_MAX_LISTED = 12
_NORMAL_OFFSET = 2e-3  # metres off the surface, because the picked point has 32-bit precision


@dataclass(frozen=True)
class LightTerms:
    """One light's factors at the point. Their product is what it adds to a white surface."""

    light: int
    strength: float
    falloff: float
    cone: float
    # the cosine between the surface's normal and the direction to the light
    facing: float
    # the entity that shadows the point
    blocker: int | None
    to_light: Floats
    # the share that the meshes in the way leave, and the see-through one that takes most
    shadow: float
    dimmer: int | None

    @property
    def level(self) -> float:
        """The light's contribution, which is 0 in shadow."""
        return self.strength * self.falloff * self.cone * self.facing * self.shadow

    @property
    def verdict(self) -> str:
        """The end of a sentence that says why the light adds nothing, or how much it adds."""
        reasons = {
            "is switched off": self.strength,
            "is out of range": self.falloff,
            "points elsewhere": self.cone,
            "is behind the surface": self.facing,
        }
        reason = next((reason for reason, term in reasons.items() if term == 0), None)
        adds = f"adds {self.level:.3g}" + ", dimmed by" * bool(self.dimmer)
        return reason or ("is blocked by" if self.blocker else adds)


class LightDebugger:
    """Lists each light's terms at the picked point, and marks that point in the viewport."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self.picked: Picked | None = None
        self.terms: list[LightTerms] = []
        self.direct = 0.0  # what all the lights add to a white surface
        self.bounced: float | None = None  # and bounced light, with the sky's, if that is known

    def mark(self, view: Projection) -> None:
        """Draw a ring at the point, and a line towards each light whose range and cone reach it."""
        if self.picked and self._state.tool == "why_dark":
            point = self.picked.point
            length = 70 * view.metres_per_point(point)
            for terms in self.terms:
                if terms.falloff * terms.cone:
                    color = theme.ACCENT if terms.level else theme.ERROR
                    view.draw_lines([point, point + terms.to_light * length], color, 2)
            if np.isfinite(spot := view.on_screen(point)).all():
                imgui.get_background_draw_list().add_circle(spot.tolist(), 6, 0xFFFFFFFF, 0, 2)

    def show(self) -> None:
        """Draw the panel."""
        if not self.picked:
            imgui.text_wrapped("Click a surface, to see what each light does there.")
            return
        count = self._measure(self.picked)
        x, y, z = self.picked.point
        imgui.text_disabled(f"At {x:.2f}, {y:.2f}, {z:.2f} among {count} lights")
        if self.bounced is not None:
            share = self.bounced / (self.bounced + self.direct or 1)
            imgui.text_wrapped(
                f"Bounced light and the sky add {self.bounced:.3g}: {share:.0%} of all"
            )
        for terms in self.terms:
            imgui.push_id(terms.light)
            imgui.separator()
            self._link(terms.light)
            imgui.same_line()
            imgui.text_colored(theme.ACCENT if terms.level else theme.ERROR, terms.verdict)
            if (culprit := terms.blocker or terms.dimmer) and terms.verdict.endswith("by"):
                imgui.same_line()
                self._link(culprit)
            values = {
                name: getattr(terms, name) for name in ("strength", "falloff", "cone", "facing")
            }
            if imgui.begin_table("terms", 5):
                for name, value in (values | {"shadow": terms.shadow}).items():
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
        """Compute `terms` for the picked point, and return how many lights there are.

        This runs in every frame, so that the panel follows edits.
        """
        host = self._state.host
        host.raycaster.catch_up()
        point = picked.point + _NORMAL_OFFSET * picked.normal
        linear = host.settings_sources.settings.pipeline == "hdr"
        casters, lights = host.raycaster.casters(), host.scene.slots_with(LightComponent)
        samples = sample_lights(host.scene, host.raycaster, point, casters, lights, linear=linear)
        facing = (samples.to_light @ picked.normal).clip(min=0)
        is_lit = ~np.isin(np.arange(len(facing)), list(samples.blockers))
        self.direct = float((samples.unshadowed * facing)[is_lit].sum())
        frame = host.frame_state.frame
        self.bounced = bounced_level(host.renderer, frame, point, picked.normal) if frame else None
        distances = np.linalg.norm(samples.lights["position"], axis=1)
        order = np.lexsort(
            [distances, samples.strength == 0, -samples.falloff, -samples.unshadowed]
        )
        self.terms = [
            LightTerms(
                int(samples.lights["entity"][index]),
                float(samples.strength[index]),
                float(samples.falloff[index]),
                float(samples.cone[index]),
                float(facing[index]),
                samples.blockers.get(index),
                samples.to_light[index],
                float(samples.shadow[index]),
                samples.filters.get(index),
            )
            for index in order[:_MAX_LISTED].tolist()
        ]
        return len(order)
