"""Runs the steps of reflections for one view."""

import math
from typing import Any

from engine.extract.frame import Frame, View
from engine.extract.reflection_layers import Layer
from engine.lighting import bounce_lights
from engine.render.bounce import probes
from engine.render.pass_context import PassContext
from engine.render.reflections import surfaces
from engine.render.reflections.atlas import Atlas, atlas_of
from engine.render.reflections.changes import has_changed
from engine.render.reflections.surfaces import REFLECTOR_DEPTH, atlas_slot
from engine.render.shaders import OFF
from engine.render.slots import INDIRECT_LIGHT, REFLECTED_LIGHT, TextureSlot

_HITS = atlas_slot("reflection_hits", "rgba32f")
# Each of these pairs takes turns to be read and drawn into.
_MEANS = tuple(atlas_slot(f"{it}_reflection_mean", "rgba32f") for it in ("even", "odd"))
_BLURRED = tuple(atlas_slot(f"{it}_reflection_blur", "rgba16f") for it in ("even", "odd"))
_LIGHTS = TextureSlot("reflected_lights", "rgba32ui", size=(1, 1), persistent=True)
SLOTS = (*surfaces.SLOTS, _HITS, *_MEANS, *_BLURRED, _LIGHTS, REFLECTED_LIGHT)

_LAST_STEP = 256  # as for bounce light, whose probes go on improving until then
_FIRST_RAY_WEIGHT = 6  # the ray along the mirror direction counts as about this many, at first
_LEAST_BLUR, _RAY_SPREAD = 0.45, 0.9  # of the lobe's width. Together they make up all of it
_BRIGHTEST_RAY_PER_STEP = 0.25  # so that an early ray which finds a lamp makes no speck
_SPECK_DAMPING, _BEND_SHARE = 0.5, 3.0
_STEPS_PER_EMITTER_RAY = 2
_AIMS = "AIMS_AT_EMITTER"
_SETTLING_RAYS, _FEWEST_SETTLING_STEPS, _MOST_SETTLING_STEPS = 4_000_000, 16, 64
_ROWS_PER_BLUR_STEP = {Layer.SHARP: 48}  # the view's rows, over the longest step of the blur
_NO_PROBES = {
    "probe_nearest": 1,
    "probe_detail": 1,
    "first_probe_level": 0,
    "emitter_share": 0,
    "probe_focus": (0, 0, 0),
    "probe_lattices": (0, 0, 0, 0),
}


class ViewReflections:
    """Holds one view's reflections, which it traces anew after a change, and refines while still.

    Nothing is kept across a change, so there are no trails.
    """

    def __init__(self, frame: Frame) -> None:
        self.world = frame.world
        self.layout: dict[str, Any] = {}  # the uniforms with which the lit pass reads the result
        self._last: tuple[Frame, View] | None = None
        self._layers: list[Layer] = []  # those in view
        self._uniforms: dict[str, Any] = {}
        self._step, self._can_aim = 0, False
        self._mean, self._last_mean = _MEANS

    def draw(self, view: View, gpu: PassContext) -> None:
        """Take one step, or all that are needed if the frame settles. Write the result."""
        frame, atlas = gpu.frame, atlas_of(view)
        self.layout = {"reflection_areas": atlas.areas}
        gpu.resize(REFLECTED_LIGHT, atlas.size)
        if any(atlas.bounce) and not gpu.is_empty(INDIRECT_LIGHT):
            gpu.draw_fullscreen("bounce_copy.frag", REFLECTED_LIGHT, area=atlas.bounce)
        is_changed, self._last = has_changed(self._last, frame, view), (frame, view)
        if is_changed or (frame.settles and self._step < _LAST_STEP):
            self._start(view, gpu, atlas)
        if not self._layers or self._step >= _LAST_STEP:
            return
        self._trace(gpu, atlas, self._layers)
        if frame.settles:
            self._settle(gpu, atlas)
        self._resolve(view, gpu, atlas)

    def _settle(self, gpu: PassContext, atlas: Atlas) -> None:
        """Average enough rays at once. The rough layer has the fewest texels, and needs most."""
        texels = sum(math.prod(atlas.areas[it][2:]) for it in self._layers)
        steps = min(max(_SETTLING_RAYS // texels, _FEWEST_SETTLING_STEPS), _MOST_SETTLING_STEPS)
        rounds = [self._layers] * steps
        if Layer.ROUGH in self._layers:  # an even number, so the other layers' mean stays current
            rounds += [[Layer.ROUGH]] * 4 * steps
        for layers in rounds:
            gpu.flush()  # Windows resets a GPU that takes seconds over one batch of commands
            self._trace(gpu, atlas, layers, is_even=True)
        self._step = _LAST_STEP

    def _start(self, view: View, gpu: PassContext, atlas: Atlas) -> None:
        """Find the surfaces that rays start from, and what they need to light their hits."""
        surfaces.precompile(gpu)
        reflectors = surfaces.reflectors_in(gpu.frame, view)
        self._layers, self._step = list(reflectors), 0
        if reflectors:
            surfaces.draw_reflectors(gpu, atlas, reflectors)
            screen = surfaces.draw_screen(view, gpu, with_maps=Layer.SHARP in reflectors)
            self._uniforms = self.layout | screen | _light_uniforms(view, gpu)

    def _trace(
        self, gpu: PassContext, atlas: Atlas, layers: list[Layer], *, is_even: bool = False
    ) -> None:
        """Add a ray from each texel to the mean. Later ones count for more, unless `is_even`."""
        step, area = self._step, atlas.round(layers)
        self._mean, self._last_mean = self._last_mean, self._mean
        slots = (self._mean,) if step else (self._mean, _HITS)
        if not step:
            gpu.begin(_HITS, area=area)
            gpu.clear()
        gpu.begin(*slots, REFLECTOR_DEPTH, area=area, writes_depth=False)
        share = 1 / max(step, 1) if is_even else 2 / (step + _FIRST_RAY_WEIGHT + 2)
        blurred, traced = [it for it in layers if it is not Layer.SHARP], gpu.frame.traced
        seeks_emitters = bool(blurred and traced and traced.emitters)
        uniforms: dict[str, Any] = self._uniforms | {
            "last_mean": self._last_mean,
            "ray_number": step,
            "ray_share": share if step else 1,
            "ray_spread": _RAY_SPREAD if step else 0,
            "brightest_ray": _BRIGHTEST_RAY_PER_STEP * step if step and not is_even else 1e9,
            "emitter_rays": (seeks_emitters and step > 0) / _STEPS_PER_EMITTER_RAY,
        }
        features = uniforms.pop("features")
        gpu.draw_fullscreen("reflection.frag", features=[*features, OFF + _AIMS], **uniforms)
        areas = [atlas.areas[it] for it in blurred if step and step % _STEPS_PER_EMITTER_RAY == 0]
        if seeks_emitters and not self._can_aim:
            self._can_aim, areas = True, areas or [(0, 0, 0, 0)]  # so that it compiles now
        for area in areas if seeks_emitters else ():
            gpu.begin(self._mean, REFLECTOR_DEPTH, area=area, blend="add", writes_depth=False)
            gpu.draw_fullscreen("reflection.frag", features=[*features, _AIMS], **uniforms)
        self._step += 1

    def _resolve(self, view: View, gpu: PassContext, atlas: Atlas) -> None:
        """Blur the mean over as much of the lobe as its rays do not cover, and write the result."""
        area, source = atlas.round(self._layers), self._mean
        unrefined = _FIRST_RAY_WEIGHT / (_FIRST_RAY_WEIGHT + self._step - 1)
        width = _LEAST_BLUR + (1 - _LEAST_BLUR) * unrefined
        longest = max(view.size[1] / _ROWS_PER_BLUR_STEP.get(it, 20) for it in self._layers)
        for index in range(max(int(longest * width).bit_length(), 2)):
            gpu.begin(_BLURRED[index % 2], REFLECTOR_DEPTH, area=area, writes_depth=False)
            gpu.draw_fullscreen(
                "reflection_blur.frag",
                unblurred=source,
                blur_step=1 << index,
                blur_width=width,
                speck_damping=0 if index else _SPECK_DAMPING * unrefined,
                bend_share=0 if index else _BEND_SHARE * unrefined,
                **self.layout,
            )
            source = _BLURRED[index % 2]
        for layer in self._layers:
            area = atlas.areas[layer]
            gpu.draw_fullscreen(
                "reflected_light.frag", REFLECTED_LIGHT, area=area, blurred=source, drawn_area=area
            )


def _light_uniforms(view: View, gpu: PassContext) -> dict[str, Any]:
    """Return what a hit is lit with, less the uniforms that the bounce pass has given."""
    if view.effects.bounce and not gpu.is_empty(probes.BOUNCE_LIGHTS):
        return {"light_data": probes.BOUNCE_LIGHTS, "features": ["PROBES"]}
    camera = view.camera
    lights = bounce_lights.pack(
        gpu.frame.lights, view.effects.exposure, camera.position, 1, any_emitters=False
    )
    gpu.upload(_LIGHTS, lights.texels if len(lights.texels) else [(0, 0, 0, 0)])
    return {**_NO_PROBES, **lights.uniforms, "light_data": _LIGHTS, "features": [OFF + "PROBES"]}
