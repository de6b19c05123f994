"""Finds whether anything that one view's reflections show may have changed since its last frame."""

import numpy as np

from engine.extract.frame import Frame, View


def has_changed(last: tuple[Frame, View] | None, frame: Frame, view: View) -> bool:
    """Compare a view with the same camera's view in the frame before, if there was one."""
    if last is None:
        return True
    (before, last_view), now = last, frame.instances
    return bool(
        now.has_changed
        or frame.traced is not before.traced
        or frame.lights is not before.lights
        or now.morph_weights is not before.instances.morph_weights
        or frame.environment != before.environment
        or (view.size, view.effects) != (last_view.size, last_view.effects)
        or not np.array_equal(view.camera.clip_from_world, last_view.camera.clip_from_world)
        or (frame.time != before.time and _is_animated(view))
    )


def _is_animated(view: View) -> bool:
    """Return whether a mesh in view changes with time alone."""
    for key, *_ in (*view.opaque.batches, *view.transparent.batches):
        hooks = key.hooks
        if key.shows_a_camera or (hooks and "time" in hooks.vertex.words | hooks.material.words):
            return True
    return False
