"""Finds what has changed for one view's bounce light since its last frame."""

import math

import numpy as np

from engine.extract.frame import Frame, View
from engine.extract.traced_scene import TracedScene
from engine.extract.tracing.layout import MOST_INSTANCES
from engine.lighting.convergence import Changed

# At a third of their rate, probes take about 40 frames to be asked for and lit. In that time a slow
# camera turns by 20 degrees, or goes as far as the nearest surfaces are from it.
_SLOW_TURN, _SLOW_MOVE = math.radians(0.5), 1 / 40


def changes_between(
    last: tuple[Frame, View] | None, frame: Frame, view: View, nearest: float
) -> Changed:
    """Compare a view with the same camera's view in the frame before, if there was one.

    `nearest` is about how far the camera is from the nearer surfaces.
    """
    if last is None:
        return Changed(meshes=True, lights=True, view=True)
    last_frame, last_view = last
    traced, last_traced = frame.traced, last_frame.traced
    assert traced is not None
    assert last_traced is not None
    is_retraced = traced.version is not last_traced.version
    is_swap = is_retraced and _is_swap(frame, traced, last_traced)
    has_changed = is_swap or _surfaces_moved(frame, view, last_frame) or _differs(view, last_view)
    return Changed(
        meshes=is_retraced and not is_swap,
        emitters=traced.emitted_power != last_traced.emitted_power,
        lights=frame.lights is not last_frame.lights or _sky(frame) != _sky(last_frame),
        view=has_changed,
        choice=is_swap,
        slowly=has_changed and _is_slow(view, last_view, max(nearest, view.nearest)),
    )


def _is_swap(frame: Frame, traced: TracedScene, last: TracedScene) -> bool:
    """Return whether a crowd's traced meshes differ only because others were chosen."""
    if not traced.instances == last.instances == MOST_INSTANCES:
        return False
    changed = np.append(frame.instances.moved, frame.instances.material_changed)
    return not np.isin(np.append(traced.slots, last.slots), changed, kind="table").any()


def _is_slow(view: View, last: View, nearest: float) -> bool:
    now, before = view.camera, last.camera
    return (
        (view.size, now.tan_y, now.half_y) == (last.size, before.tan_y, before.half_y)
        and math.dist(now.position.tolist(), before.position.tolist()) < _SLOW_MOVE * nearest
        and math.dist(now.forward.tolist(), before.forward.tolist()) < _SLOW_TURN
    )


def _sky(frame: Frame) -> object:
    return frame.environment.sky, frame.environment.sky_intensity


def _differs(view: View, last: View) -> bool:
    return not (
        (view.size, view.effects.exposure) == (last.size, last.effects.exposure)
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
