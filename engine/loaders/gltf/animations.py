"""Converts glTF animations to clips."""

from collections.abc import Iterator

import numpy as np

from engine.components import Morph, Transform
from engine.components.model import Part
from engine.components.record import fields_of
from engine.core.limits import LARGEST
from engine.loaders.gltf import schema
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.hierarchy import NodeHierarchy
from engine.loaders.gltf.schema import pick
from engine.loaders.load_context import LoadContext, error_context
from engine.maths.arrays import Floats
from engine.resources.clips import CUBIC, LINEAR, STEP, Clips, Curve, Tracks

_MODES = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBIC}
_PATHS = {  # by target path: the field that it animates, and its accessor's type
    "translation": ("position", ["VEC3"]),
    "rotation": ("rotation", ["VEC4"]),
    "scale": ("scale", ["VEC3"]),
    "weights": ("weights", ["SCALAR"]),
}


def read_clips(
    document: schema.Document, accessors: Accessors, hierarchy: NodeHierarchy, context: LoadContext
) -> Clips:
    """Return the document's animations as clips.

    An unnamed animation is named by its index, and a repeated name has the index appended.
    """
    reader = _Reader(document, accessors, hierarchy, context)
    lengths: dict[str, float] = {}
    curves: dict[str, list[Curve]] = {}
    for index, animation in enumerate(document.animations):
        name = animation.name or str(index)
        while name in lengths:
            name += f" {index}"
        with error_context(f"animations[{index}]"):
            inputs = {keys.input for keys in animation.samplers}
            lengths[name] = max((float(reader.times(keys)[-1]) for keys in inputs), default=0)
            for field, curve in reader.curves(index, animation):
                curves.setdefault(field, []).append(curve)
    seconds, tracks = np.array(list(lengths.values())), {}
    for field, found in curves.items():
        rest = {
            part: _at_rest(hierarchy.parts[part], field) for part in {curve.part for curve in found}
        }
        tracks[field] = Tracks(found, rest, seconds, is_rotation=field == "rotation")
        if not tracks[field].largest_magnitude() < LARGEST:
            clip = next(it.clip for it in found if not np.abs(it.values).max() < LARGEST)
            raise ValueError(f"animations[{clip}]: a {field} is not finite")
    return Clips(lengths, tracks)


class _Reader:
    """Reads an animation's channels as curves, and caches their keyframe times."""

    def __init__(
        self,
        document: schema.Document,
        accessors: Accessors,
        hierarchy: NodeHierarchy,
        context: LoadContext,
    ) -> None:
        self._nodes, self._accessors = document.nodes, accessors
        self._hierarchy, self._context = hierarchy, context
        self._times: dict[int, Floats] = {}

    def times(self, accessor: int) -> Floats:
        """Return a sampler's keyframe times, in seconds, after checking their order."""
        if accessor not in self._times:
            times = self._accessors.floats(accessor, ["SCALAR"])[:, 0]
            if not (
                len(times) and 0 <= times[0] <= times[-1] < 1e7 and (np.diff(times) >= 0).all()
            ):
                raise ValueError(f"the times in accessors[{accessor}] must rise from 0 or later")
            self._times[accessor] = times
        return self._times[accessor]

    def curves(self, clip: int, animation: schema.Animation) -> Iterator[tuple[str, Curve]]:
        """Yield the field and the curve of each channel that animates a part of the model."""
        for channel in animation.channels:
            target, keys = channel.target, pick(animation.samplers, channel.sampler, "samplers")
            if target.node is None or target.path not in _PATHS:
                continue  # it belongs to an unsupported extension, which was warned of
            pick(self._nodes, target.node, "nodes")
            part = self._hierarchy.part_of.get(target.node)
            if part is None:
                continue  # the node is not in the default scene
            field, kinds = _PATHS[target.path]
            times, mode = self.times(keys.input), _MODES[keys.interpolation]
            values = self._accessors.floats(keys.output, kinds)
            width = values.shape[1]
            if field == "weights":
                width = len(_at_rest(self._hierarchy.parts[part], field))
                if not width:
                    self._context.warn(f"nodes[{target.node}] has no morph targets to animate")
                    continue
            rows = len(times) * (3 if mode == CUBIC else 1)
            if values.size != rows * width:
                raise ValueError(
                    f"samplers[{channel.sampler}] has {values.size} numbers, where its "
                    f"{len(times)} times need {rows * width}"
                )
            values = values.take((3, 0, 1, 2), axis=1) if field == "rotation" else values
            yield field, Curve(clip, part, mode, times, values.reshape(rows, width))


def _at_rest(part: Part, field: str) -> Floats:
    kind = Morph if field == "weights" else Transform
    component = part.get(kind)
    return np.array(fields_of(kind)[field].exact(component) if component else (), np.float64)
