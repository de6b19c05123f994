"""Converts glTF animations to clips."""

from collections.abc import Iterator

import numpy as np

from engine.components import Morph
from engine.components.model import Part
from engine.components.record import row_of
from engine.core import limits
from engine.loaders.gltf import pointers, schema
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.hierarchy import NodeHierarchy
from engine.loaders.gltf.schema import pick
from engine.loaders.load_context import LoadContext, error_context
from engine.maths.arrays import Floats
from engine.resources.clips import Clips, Curve, Tracks
from engine.resources.keyframes import CUBIC, LINEAR, STEP
from engine.world.animated_fields import animated_field

_MODES = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBIC}
_MOST_NAMED = 8  # of the pointers in a warning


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
            for track, curve in reader.curves(index, animation):
                curves.setdefault(track, []).append(curve)
    if unknown := [pointer[:200] for pointer in reader.unknown]:
        more = f" and {len(unknown) - _MOST_NAMED} more" * (len(unknown) > _MOST_NAMED)
        context.warn(f"its clips play without {', '.join(unknown[:_MOST_NAMED])}{more}")
    seconds, tracks = np.array(list(lengths.values())), {}
    for track, found in curves.items():
        rest = _at_rest(hierarchy.parts, track, found)
        tracks[track] = Tracks(found, rest, seconds, is_rotation=track == "rotation")
        if not tracks[track].largest_magnitude() < limits.LARGEST:
            clip = max(found, key=lambda it: not np.abs(it.values).max() < limits.LARGEST).clip
            raise ValueError(f"animations[{clip}]: a {track} is not finite")
    return Clips(lengths, tracks)


class _Reader:
    """Reads an animation's channels as curves, and caches their targets and keyframe times."""

    def __init__(
        self,
        document: schema.Document,
        accessors: Accessors,
        hierarchy: NodeHierarchy,
        context: LoadContext,
    ) -> None:
        self._document, self._accessors = document, accessors
        self._hierarchy, self._context = hierarchy, context
        self._times: dict[int, Floats] = {}
        self._targets: dict[tuple[int, str], pointers.Target | None] = {}  # which clips repeat
        self._key_count = 0
        self.unknown: dict[str, None] = {}  # the pointers to what Gloam cannot animate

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
        """Yield the track and the curve for each field of a part that a channel animates."""
        for channel in animation.channels:
            keys = pick(animation.samplers, channel.sampler, "samplers")
            if not (target := self._target(channel.target)):
                continue
            parts = self._hierarchy.parts_with(target.among, target.number)
            for animated in target.properties if parts else ():  # it may be in another scene
                times, mode = self.times(keys.input), _MODES[keys.interpolation]
                values = self._accessors.floats(keys.output, [animated.kind])
                width = values.shape[1]
                if animated.track.startswith("weights") and not (
                    width := self._weight_count(parts[0], animated.track)
                ):
                    name = f"{target.among}[{target.number}]"
                    self._context.warn(f"{name} has no morph targets to animate")
                    continue
                rows = len(times) * (3 if mode == CUBIC else 1)
                if values.size != rows * width:
                    raise ValueError(
                        f"samplers[{channel.sampler}] has {values.size} numbers, where its "
                        f"{len(times)} times need {rows * width}"
                    )
                # Each part that shares a material or a light has a copy of the keys.
                self._key_count += max(len(values), 16) * len(parts)
                limits.KEYS.check(self._key_count)
                values = _converted(values.reshape(rows, width), animated, mode)
                for part in parts:
                    yield animated.track, Curve(clip, part, mode, times, values)

    def _target(self, target: schema.ChannelTarget) -> pointers.Target | None:
        if target.extensions.pointer:
            pointer = target.extensions.pointer.pointer
            if not (found := pointers.resolve(pointer, self._document)):
                self.unknown[pointer] = None
            return found
        if target.node is None:
            return None  # it belongs to an unsupported extension, which was warned of
        if (key := (target.node, target.path)) not in self._targets:
            pick(self._document.nodes, target.node, "nodes")
            pointer = f"/nodes/{target.node}/{target.path}"
            self._targets[key] = pointers.resolve(pointer, self._document)
        return self._targets[key]

    def _weight_count(self, part: int, track: str) -> int:
        """Return how many of a part's morph weights a track animates."""
        morph, index = self._hierarchy.parts[part].get(Morph), track.partition(".")[2]
        count = len(morph.weights) if morph else 0
        return int(int(index) < count) if index else count


def _converted(values: Floats, animated: pointers.Property, mode: int) -> Floats:
    """Return a sampler's output in the units and the order of the field that it animates."""
    values = values.take(animated.columns, axis=1) if animated.columns else values
    if animated.factor != 1:
        values = values * animated.factor
        values[slice(1, None, 3) if mode == CUBIC else slice(None)] += animated.offset
    return values


def _at_rest(parts: list[Part], track: str, curves: list[Curve]) -> dict[int, Floats]:
    """Return the value that each animated part has when no clip plays."""
    widths = {curve.part: curve.values.shape[1] for curve in curves}
    field = animated_field(track, max(widths.values()))
    rows = [row_of(component) for part in widths if (component := parts[part].get(field.kind))]
    values = field.read(np.array(rows, np.intp))
    return {part: row[:width] for (part, width), row in zip(widths.items(), values, strict=True)}
