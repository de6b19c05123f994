"""Finds what has changed for one view's bounce light since its last frame."""

import numpy as np

from engine.extract.frame import Frame, View
from engine.lighting.convergence import Changed


def changes_between(last: tuple[Frame, View] | None, frame: Frame, view: View) -> Changed:
    """Compare a view with the same camera's view in the frame before, if there was one."""
    if last is None:
        return Changed(meshes=True, lights=True, view=True)
    last_frame, last_view = last
    traced, last_traced = frame.traced, last_frame.traced
    assert traced is not None
    assert last_traced is not None
    return Changed(
        meshes=traced.version is not last_traced.version,
        emitters=traced.emitted_power != last_traced.emitted_power,
        lights=frame.lights is not last_frame.lights or _sky(frame) != _sky(last_frame),
        view=_differs(view, last_view) or _surfaces_moved(frame, view, last_frame),
    )


def _sky(frame: Frame) -> object:
    return frame.environment.sky, frame.environment.sky_intensity


def _differs(view: View, last: View) -> bool:
    return not (
        (view.size, view.effects.exposure) == (last.size, last.effects.exposure)
        and np.array_equal(view.camera.clip_from_world, last.camera.clip_from_world)
        and np.array_equal(view.opaque.slots, last.opaque.slots)
        and bool(view.transparent.batches) == bool(last.transparent.batches)
    )


def _surfaces_moved(frame: Frame, view: View, last: Frame) -> bool:
    """Return whether the depths may differ, also through meshes that rays do not hit."""
    now = frame.instances
    if len(now.moved) or len(now.posed) or len(now.material_changed):
        return True
    if frame.origin is not last.origin or now.morph_weights is not last.instances.morph_weights:
        return True
    shaders = (batch.key.hooks for batch in view.opaque.batches if batch.key.shader)
    return frame.time != last.time and any(it and (it.moves or it.cuts) for it in shaders)
