"""Runs the steps of bounce light for one view."""

import numpy as np

from engine.extract.frame import Frame, View
from engine.lighting import bounce_lights
from engine.lighting.convergence import Changed, Convergence
from engine.lighting.probe_grid import PHASES, ProbeGrid
from engine.render.bounce import final_gather, probes
from engine.render.bounce.final_gather import FinalGather
from engine.render.bounce.survey import PROBE_REQUESTS, Survey
from engine.render.pass_context import PassContext

SLOTS = (PROBE_REQUESTS, *probes.SLOTS, *final_gather.SLOTS)


class ViewBounce:
    """Holds one view's probes and history, and brings them a step nearer to the true light."""

    def __init__(self, view: View, frame: Frame) -> None:
        self.world = frame.world
        self._grid, self._survey = ProbeGrid(), Survey(view, frame.origin)
        self._gather, self._convergence = FinalGather(), Convergence()
        self._steps = self._phase = 0
        self.layout: dict[str, object] = {}  # the uniforms with which to read the result
        self._last: tuple[object, object, object] = (None, None, None)
        self._light_uniforms: dict[str, object] = {}

    def draw(self, view: View, gpu: PassContext) -> None:
        """Take one step, or every step that is left if the frame settles. Write the result."""
        self._survey.follow_camera(view, gpu.frame.origin)
        changed = self._take_changes(view, gpu.frame)
        if self._convergence.is_settled and not any(changed):
            return
        self.layout = final_gather.layout_uniforms(view)
        self._step(view, gpu, changed)
        while gpu.frame.settles and not self._convergence.is_settled:
            gpu.flush()  # Windows resets a GPU that takes seconds over one batch of commands
            self._step(view, gpu, Changed())
        self._gather.resolve(view, gpu, **self._uniforms(view, gpu.frame))

    def _take_changes(self, view: View, frame: Frame) -> Changed:
        traced, camera, environment = frame.traced, view.camera, frame.environment
        assert traced is not None
        meshes = traced.version, traced.emitted_power
        lights = frame.lights, environment.sky, environment.sky_intensity, frame.origin.tobytes()
        seen = camera.clip_from_world.tobytes(), view.size, view.effects.exposure
        last, self._last = self._last, (meshes, (id(lights[0]), *lights[1:]), seen)
        self._lights = frame.lights  # so that its id is not used again
        return Changed(*(now != before for now, before in zip(self._last, last, strict=True)))

    def _step(self, view: View, gpu: PassContext, changed: Changed) -> None:
        frame, grid = gpu.frame, self._grid
        if changed.meshes:
            grid.trace_again()
        if any(changed):
            changed = changed._replace(lights=self._load_lights(view, gpu) or changed.lights)
        work = self._convergence.step(changed)
        self._steps += 1
        if work.survey:
            self._survey.run(view, gpu, grid, **self._uniforms(view, frame))
            if grid.needs_tracing:
                self._convergence.note_new_probes()
        uniforms = self._uniforms(view, frame)
        if work.look_up:
            gpu.upload(probes.PROBE_GRID, grid.shader_data(frame.origin))
        if changed.meshes or changed.lights:
            probes.shoot_photons(gpu, **uniforms)
        if work.probes or grid.needs_tracing:
            probes.update_phase(gpu, grid, self._phase, **uniforms)
            self._phase = (self._phase + 1) % PHASES
        if work.look_up:
            self._gather.look_up_probes(gpu, **uniforms)
        self._gather.trace(view, gpu, work, **uniforms)

    def _load_lights(self, view: View, gpu: PassContext) -> bool:
        """Upload the lights if they or their shares of the photons differ. Returns whether so."""
        frame, scale = gpu.frame, self._survey.scale
        assert frame.traced is not None
        lights = bounce_lights.pack(
            frame.lights,
            view.effects.exposure,
            scale.focus - frame.origin,
            scale.nearest,
            any_emitters=frame.traced.emitted_power > 0,
        )
        if self._light_uniforms and lights.emitter_share != self._light_uniforms["emitter_share"]:
            self._grid.trace_again()  # the emission that they keep was weighed against that share
        is_new = not (self._light_uniforms and np.array_equal(lights.texels, self._light_texels))
        if is_new:
            gpu.upload(probes.BOUNCE_LIGHTS, lights.texels)
        self._light_texels = lights.texels
        self._light_uniforms = {
            "light_data": probes.BOUNCE_LIGHTS,
            "bounce_sun_count": lights.sun_count,
            "bounce_light_count": lights.count,
            "emitter_share": lights.emitter_share,
            "slab_origin": lights.slab_origin,
            "slabs_per_metre": lights.slabs_per_metre,
        }
        return is_new

    def _uniforms(self, view: View, frame: Frame) -> dict[str, object]:
        scale = self._survey.scale
        return {
            **self._light_uniforms,
            **self.layout,
            "probe_focus": scale.focus - frame.origin,
            "probe_nearest": scale.nearest,
            "probe_detail": scale.detail,
            "first_probe_level": scale.first_level,
            "probe_lattices": scale.lattices(frame.origin),
            "sky_intensity": frame.environment.sky_intensity,  # with no exposure
            "frame_number": self._steps % 2**20,
        }
