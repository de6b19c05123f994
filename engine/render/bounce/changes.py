"""Finds what has changed for one view's bounce light since its last frame."""

import math

import numpy as np
from pyglm import glm

from engine.extract.frame import Frame, View
from engine.extract.traced_scene import TracedScene
from engine.extract.tracing.layout import MOST_INSTANCES
from engine.lighting.convergence import Changed

# At a third of their rate, probes take about 40 frames to be asked for and lit. In that time a slow
# camera turns by 20 degrees, or goes as far as the nearest surfaces are from it.
_SLOW_TURN, _SLOW_MOVE = math.radians(0.5), 1 / 40
# Past these, too much comes into view for gather_reproject.frag to fill in.
_REPROJECTED_TURN, _REPROJECTED_MOVE = math.radians(4), 1 / 20


def changes_between(
    last: tuple[Frame, View] | None, frame: Frame, view: View, nearest: float
) -> Changed:
    """Compare a view with the same camera's view in the frame before, if there was one.

    `nearest` is about how far the camera is from the nearer surfaces.
    """
    if last is None:
        return Changed(meshes=True, lights=True, view=True, speed=math.inf, light_speed=math.inf)
    last_frame, last_view = last
    traced, last_traced = frame.traced, last_frame.traced
    assert traced is not None
    assert last_traced is not None
    is_retraced = traced.version is not last_traced.version
    is_swap = is_retraced and _is_swap(frame, traced, last_traced)
    speed, has_new_sky = (
        speed_of(*_motion(view, last_view, nearest)),
        _sky(frame) != _sky(last_frame),
    )
    surfaces = _surfaces_moved(frame, view, last_frame)
    return Changed(
        meshes=is_retraced and not is_swap,
        emitters=traced.emitted_power != last_traced.emitted_power,
        lights=frame.lights is not last_frame.lights or has_new_sky,
        view=speed > 0 or is_swap or surfaces or _differs(view, last_view),
        surfaces=surfaces,
        choice=is_swap,
        pending=traced.is_behind,
        speed=speed,
        light_speed=math.inf if has_new_sky else 0,
    )


def speed_of(turn: float, move: float) -> float:
    """Return the speed of a step in which a camera or a light turns and moves. Up to 1 is slow.

    `turn` is in radians, and `move` a share of the distance to the nearer surfaces.
    """
    return max(turn / _SLOW_TURN, move / _SLOW_MOVE)


def can_reproject(gathered: tuple[Frame, View], frame: Frame, view: View, nearest: float) -> bool:
    """Return whether a view is so like an earlier one that it can take that one's light."""
    last_frame, last_view = gathered
    turn, move = _motion(view, last_view, nearest)
    return (
        turn < _REPROJECTED_TURN
        and move < _REPROJECTED_MOVE
        and frame.origin is last_frame.origin
        and view.effects.exposure == last_view.effects.exposure
    )


def _is_swap(frame: Frame, traced: TracedScene, last: TracedScene) -> bool:
    """Return whether a crowd's traced meshes differ only because others were chosen."""
    if not traced.instances == last.instances == MOST_INSTANCES:
        return False
    changed = np.append(frame.instances.moved, frame.instances.material_changed)
    return not np.isin(np.append(traced.slots, last.slots), changed, kind="table").any()


def _motion(view: View, last: View, nearest: float) -> tuple[float, float]:
    """Return about how far the camera has turned in radians, and moved as a share of `nearest`."""
    now, before = view.camera, last.camera
    if view.size != last.size or now.tan_y != before.tan_y or now.half_y != before.half_y:
        return math.inf, math.inf
    turn = math.hypot(*map(glm.length, now.axes - before.axes)) / math.sqrt(2)
    return turn, glm.distance(now.eye, before.eye) / max(nearest, view.nearest)


def _sky(frame: Frame) -> object:
    return frame.environment.sky, frame.environment.sky_intensity


def _differs(view: View, last: View) -> bool:
    return not (
        view.effects.exposure == last.effects.exposure
        and np.array_equal(view.camera.clip_from_world, last.camera.clip_from_world)
        and np.array_equal(view.opaque.slots, last.opaque.slots)
        and bool(view.transparent.batches) == bool(last.transparent.batches)
        and view.effects.lit_particles == last.effects.lit_particles
        and not (view.effects.lit_particles and view.farthest != last.farthest)
    )


def _surfaces_moved(frame: Frame, view: View, last: Frame) -> bool:
    """Return whether the depths may differ, also through meshes that rays do not hit."""
    now = frame.instances
    if now.has_changed:
        return True
    if frame.origin is not last.origin or now.morph_weights is not last.instances.morph_weights:
        return True
    shaders = (batch.key.hooks for batch in view.opaque.batches if batch.key.shader)
    return frame.time != last.time and any(it and (it.moves or it.cuts) for it in shaders)
