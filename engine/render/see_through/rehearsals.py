"""Decides when to rehearse the layers, so that a first overlap finds its programs compiled."""

from collections.abc import Hashable

import numpy as np

from engine.extract.frame import Batch, DrawList, View
from engine.render.own_draws import can_rehearse
from engine.render.pass_context import PassContext


class Rehearsals:
    """Says when the scene has a kind of see-through mesh or particle that was not rehearsed."""

    def __init__(self) -> None:
        self._last: Hashable = None
        self._done: set[Hashable] = set()

    def due(self, view: View, gpu: PassContext) -> DrawList | None:
        """Return a mesh of each see-through kind, if it is time to rehearse with them."""
        frame, effects = gpu.frame, view.effects
        if not ((effects.see_through or frame.particles) and can_rehearse(gpu)):
            return None
        in_use = frame.instances.batch_keys
        effects = effects._replace(exposure=1, bloom=effects.bloom > 0)
        look = effects, view.lighting.variant, gpu.samples, bool(frame.particles)
        if (now := (look, in_use.births[-1:])) == self._last:
            return None
        self._last, keys = now, (it for it in in_use.batch_keys if it.is_see_through)
        kinds = {(key.features, id(key.shader)): key for key in keys}
        if (subject := (look, frozenset(kinds))) in self._done:
            return None
        self._done.add(subject)
        batches = [Batch(key, False, index, 1) for index, key in enumerate(kinds.values())]
        return DrawList(np.zeros(len(batches), np.uint32), batches)
