"""Shows a refined picture wherever the live one has not changed, and the live one elsewhere."""

import numpy as np

from engine.app.refining.moment import Moment, Pixels, sampled
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer, Target
from engine.maths.arrays import Floats, Mask
from engine.render.renderer import Renderer

_HOLD, _FADE = 1.5, 0.5  # seconds for which a cell stays live after it differed, and then fades
_MARGIN = 2  # cells round those, over which the two pictures meet
_SPREAD = 4  # cells, over which the live parts take on the brightness of the refined ones
_DARK = 6  # levels of 255: darker parts, or ones with less refined round them, get little gain
_GAINS, _GAIN_STEPS = (0.4, 2.55), 100


class Blend:
    """Draws the live picture plus the difference that refining made to it at an earlier moment.

    So a flickering lamp goes on flickering. Where something has moved, that difference is left out.
    The live picture is there made as much brighter or darker as its surroundings are, and so has no
    visible border.
    """

    def __init__(
        self, renderer: Renderer, like: Framebuffer, refined: Pixels, then: Moment
    ) -> None:
        self._renderer, self.moment = renderer, then
        sizes = *[like.size] * 3, (then.shape[1], then.shape[0])
        self._targets = [Target(renderer.device, size, *like.color_formats) for size in sizes]
        self._targets[1].write(refined)
        self._targets[2].write(then.picture)
        colors = np.vstack([sampled(refined, then.shape), then.samples]).astype(np.float32)
        self._means = sum(colors[:, y::2, x::2] for y in (0, 1) for x in (0, 1)) / 4
        self.differed_at = np.full(then.shape, -np.inf)  # when each cell last did
        self._weights: Floats = np.zeros(0)
        self.is_fading = False  # whether a later `draw` may differ, with the same cells

    def draw(self, picture: Framebuffer, changed: Mask, now: float) -> None:
        """Draw over the live picture, whose `changed` cells differ from the moment's."""
        self.differed_at[changed] = now
        renderer, (live, refined, reference, cells) = self._renderer, self._targets
        weights = ((now - self.differed_at - _HOLD) / _FADE).clip(0, 1).astype(np.float32)
        self.is_fading = bool((~changed & (weights < 1)).any())
        if not np.array_equal(weights, self._weights):
            self._weights = weights
            cells.write(self._cell_texels(_feathered(weights)))
        picture.copy_to(live)
        picture.begin(State())
        renderer.draw_fullscreen(
            "refined.frag",
            live=live.color,
            refined=refined.color,
            reference=reference.color,
            cells=renderer.samplers.read(cells.color),
            is_flipped=int(picture.has_window_layout),
        )
        self.is_fading |= renderer.device.skip_draw is not None  # its program is not ready

    def delete(self) -> None:
        for target in self._targets:
            target.delete()

    def _cell_texels(self, weights: Floats) -> Pixels:
        refined, reference = np.split(_blurred(self._means * weights) + _DARK, 2)
        gains = (refined / reference).clip(*_GAINS) * _GAIN_STEPS
        return np.dstack([*gains, 255 * weights]).round().astype(np.uint8)


def _feathered(weights: Floats) -> Floats:
    """Return weights that stay as low in each cell, and rise smoothly over its neighbours."""
    for _ in range(2):
        weights = np.min(_shifted(weights, _MARGIN), axis=0).T
    for _ in range(2):
        weights = np.mean(_shifted(weights, _MARGIN - 1), axis=0).T
    return weights


def _shifted(rows: Floats, reach: int) -> list[Floats]:
    padded = np.pad(rows, ((reach, reach), (0, 0)), "edge")
    return [padded[first : first + len(rows)] for first in range(2 * reach + 1)]


def _blurred(layers: Floats) -> Floats:
    """Return layers of cells after two box blurs. A matrix product would wake BLAS's threads."""
    width = 2 * _SPREAD + 1
    for _ in range(4):
        sums = np.pad(layers, ((0, 0), (0, 0), (_SPREAD + 1, _SPREAD)), "edge").cumsum(axis=2)
        layers = (sums[..., width:] - sums[..., :-width]).swapaxes(1, 2) / width
    return layers
