"""Runs the steps of bounce light for one view."""

import itertools
import math
from typing import Any

import numpy as np

from engine.extract.frame import Frame, View
from engine.lighting import bounce_lights
from engine.lighting.bounce_lights import BounceLights
from engine.lighting.convergence import Changed, Convergence, Work
from engine.lighting.probe_grid import PHASES, ProbeGrid
from engine.maths.arrays import Floats
from engine.render.bounce import final_gather, probes
from engine.render.bounce.changes import can_reproject, changes_between, speed_of
from engine.render.bounce.final_gather import FinalGather
from engine.render.bounce.survey import PROBE_REQUESTS, Survey
from engine.render.pass_context import PassContext

SLOTS = (PROBE_REQUESTS, *probes.SLOTS, *final_gather.SLOTS)

_LIGHTS_SLACK = 0.1  # of the distance to the nearest surfaces


class ViewBounce:
    """Holds one view's probes and history, and brings them a step nearer to the true light."""

    def __init__(self, view: View, frame: Frame) -> None:
        self.world = frame.world
        self.published: dict[str, Any] = {}  # with which later passes read the result and probes
        self._uniforms: dict[str, Any] = {}  # what its own shaders read besides
        self._grid, self._survey = ProbeGrid(), Survey(view, frame.origin)
        self._gather, self._convergence = FinalGather(), Convergence()
        self._phase = 0
        self._grid_origin: Floats | None = None  # of the positions that the GPU has
        self._last: tuple[Frame, View] | None = None
        self._lights: BounceLights | None = None
        self._has_photons = True  # their textures may hold some
        self._lights_scale = self._survey.scale  # that they were chosen for

    def draw(self, view: View, gpu: PassContext) -> None:
        """Take one step, or every step that is left if the frame settles. Write the result."""
        frame, gather, nearest = gpu.frame, self._gather, self._survey.distance
        changed = changes_between(self._last, frame, view, nearest)
        self._last = frame, view
        if self._convergence.is_settled and not any(changed):
            gpu.set_uniforms(**self.published)
            return
        is_near = gather.last and can_reproject(gather.last, frame, view, nearest)
        work = self._update_probes(view, gpu, changed, must_gather=frame.settles or not is_near)
        gather.is_out_of_date |= changed.view
        if work.gather:
            gather.trace(view, gpu, work.gather, self._uniforms)
            if frame.settles:
                self._settle(view, gpu)
            gather.resolve(view, gpu, self._uniforms)
        elif changed.view:
            gather.reproject(view, gpu, self._uniforms)
        if work.gather or changed.view:
            final_gather.light_volume(view, gpu, self._uniforms)

    def _settle(self, view: View, gpu: PassContext) -> None:
        """Take the steps that are left, less the paths that would count for little at their end."""
        due = itertools.cycle([True] + [False] * (final_gather.settling_interval(view) - 1))
        if not self._convergence.is_still:
            self._gather.forget()  # what it holds is from before the last change
        while not self._convergence.is_settled:
            work = self._update_probes(view, gpu, Changed(), must_gather=True)
            if work.gather and self._convergence.is_still and next(due):
                self._gather.trace(view, gpu, work.gather, self._uniforms)
            gpu.flush()  # Windows resets a GPU that takes seconds over one batch of commands

    def _update_probes(
        self, view: View, gpu: PassContext, changed: Changed, *, must_gather: bool
    ) -> Work:
        """Do the probes' part of one step, and return that step's work."""
        grid, origin = self._grid, gpu.frame.origin
        self._survey.follow_camera(view, origin)
        if changed.view and self._survey.has_arrived:  # in empty space, even a teleport seemed slow
            changed = changed._replace(speed=math.inf)
        if changed.lights or changed.emitters or (changed.view and self._has_left_its_lights()):
            changed = self._load_lights(view, gpu, changed)
        # Probes keep emission as photons leave it to them.
        if must_trace := changed.meshes or changed.choice or changed.emitters:
            grid.trace_again()
        paths = final_gather.most_paths(view)
        work = self._convergence.step(changed, paths, must_gather=must_gather)
        assert self._lights is not None
        shoots = (must_trace or changed.lights) and (self._lights.has_photons or self._has_photons)
        if not (changed.lights or shoots or any(work)):
            gpu.set_uniforms(**self.published)
            return work
        self._update_uniforms(view, gpu)
        if work.survey:
            self._survey.run(view, gpu, grid, self._uniforms)
        if shoots:
            probes.shoot_photons(gpu, self._uniforms)
            self._has_photons = self._lights.has_photons
        if work.phases or origin is not self._grid_origin:
            probes.upload_grid(gpu, grid)
            self._grid_origin = origin
        if work.phases:
            probes.update_phases(gpu, grid, self._phase, work.phases, self._uniforms)
            self._phase = (self._phase + work.phases) % PHASES
            self._gather.is_out_of_date = True
        return work

    def _has_left_its_lights(self) -> bool:
        """Return whether other local lights may matter most, now that the camera has moved."""
        if not self._lights or self._lights.count == self._lights.sun_count:
            return False
        scale, then = self._survey.scale, self._lights_scale
        drift = math.dist(scale.focus.tolist(), then.focus.tolist())
        return drift + abs(scale.nearest - then.nearest) > _LIGHTS_SLACK * self._survey.distance

    def _load_lights(self, view: View, gpu: PassContext, changed: Changed) -> Changed:
        """Upload the lights if they differ, and return `changed` with what follows from that."""
        frame, scale, last = gpu.frame, self._survey.scale, self._lights
        self._lights_scale = scale
        self._lights = lights = bounce_lights.pack(
            frame.lights,
            view.effects.exposure,
            scale.focus - frame.origin,
            scale.nearest,
            any_emitters=bool(frame.traced and frame.traced.emitted_power),
        )
        if last and np.array_equal(lights.texels, last.texels):
            return changed
        gpu.upload(probes.BOUNCE_LIGHTS, lights.texels)
        if last and not bounce_lights.has_same_suns(last, lights):
            self._grid.trace_again()  # probes keep the sunlight on what their rays hit
        turn, move = bounce_lights.motion(last, lights) if last else (math.inf, math.inf)
        return changed._replace(
            lights=True,
            light_speed=max(speed_of(turn, move / scale.nearest), changed.light_speed),
            dimmed=bool(last and bounce_lights.is_dimmed(last, lights)),
            emitters=changed.emitters or not last or lights.emitter_share != last.emitter_share,
        )

    def _update_uniforms(self, view: View, gpu: PassContext) -> None:
        frame, scale = gpu.frame, self._survey.scale
        assert self._lights is not None
        self.published = {
            **final_gather.layout_uniforms(view),
            **self._lights.uniforms,
            "probe_focus": tuple((scale.focus - frame.origin).tolist()),
            "probe_nearest": scale.nearest,
            "probe_detail": scale.detail,
            "first_probe_level": scale.first_level,
            "probe_lattices": scale.lattices(frame.origin),
        }
        gpu.set_uniforms(**self.published)
        environment = frame.environment
        self._uniforms = {"sky_intensity": environment.sky_intensity if environment.sky else 0}
