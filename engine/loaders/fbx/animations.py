"""Converts the takes of an FBX file to clips."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.core import limits
from engine.loaders.fbx import poses
from engine.loaders.fbx.hierarchy import NodeHierarchy
from engine.loaders.fbx.poses import Poses
from engine.loaders.fbx.space import Space
from engine.loaders.fbx.takes import Take
from engine.maths.arrays import Floats
from engine.resources.clips import Clips, Curve, Tracks
from engine.resources.keyframes import LINEAR

_PROPERTY_OF = {"position": poses.TRANSLATION, "rotation": poses.ROTATION, "scale": poses.SCALING}

_Sampled = tuple[str, int, Floats, Floats, Floats]  # a field, its part, times, values, rest value


def read_clips(
    takes: Sequence[Take],
    posed: Sequence[Poses],
    rest: Poses,
    space: Space,
    hierarchy: NodeHierarchy,
) -> Clips:
    """Return the takes as clips that start at 0. A repeated name has the take's index appended."""
    lengths: dict[str, float] = {}
    curves: dict[str, list[Curve]] = {}
    at_rest: dict[str, dict[int, Floats]] = {}
    for clip, (take, moved) in enumerate(zip(takes, posed, strict=True)):
        name = take.name or str(clip)
        while name in lengths:
            name += f" {clip}"
        lengths[name] = take.stop - take.start
        sampled = *_transforms(take, moved, rest, space, hierarchy), *_weights(take, hierarchy)
        for field, part, times, values, resting in sampled:
            if not np.abs(values).max() < limits.LARGEST:
                raise ValueError(f"take {name[:60]!r}: a {field} is not finite")
            keys = len(times) if (values != values[0]).any() else 1
            curve = Curve(clip, part, LINEAR, times[:keys] - take.start, values[:keys])
            curves.setdefault(field, []).append(curve)
            at_rest.setdefault(field, {})[part] = resting
        _warn_of_the_rest(take, hierarchy)
    seconds = np.array(list(lengths.values()))
    tracks = {
        field: Tracks(found, at_rest[field], seconds, is_rotation=field == "rotation")
        for field, found in curves.items()
    }
    return Clips(lengths, tracks)


def _transforms(
    take: Take, moved: Poses, rest: Poses, space: Space, hierarchy: NodeHierarchy
) -> Iterator[_Sampled]:
    """Yield each field that has a curve, or that a pivot or an inherited scale changes."""
    for node, pose in moved.items():
        transforms, resting = space.transforms(node, pose), space.transforms(node, rest[node])
        first = hierarchy.part_of[node] + 1 - len(transforms)
        for part, (fields, still) in enumerate(zip(transforms, resting, strict=True), first):
            for field, values in fields.items():
                is_keyed = take.curves(node.model, _PROPERTY_OF[field])
                if is_keyed or np.abs(values - still[field]).max() > 1e-9:
                    yield field, part, pose.times, values, still[field][0]


def _weights(take: Take, hierarchy: NodeHierarchy) -> Iterator[_Sampled]:
    for node, channels in hierarchy.blend_channels.items():
        sliders = [(channel.owner, channel.property_name) for channel in channels]
        if not any(name in take.channels.get(owner, ()) for owner, name in sliders):
            continue
        times = take.times(sliders)
        take.document.count(limits.KEYS, len(times) * sum(len(it.shapes) for it in channels))
        columns = []
        for channel, (owner, name) in zip(channels, sliders, strict=True):
            still = owner.number(name)
            percentages = take.values(owner, name, [still], times)[:, 0]
            columns.append(channel.weights(np.append(still, percentages)))
        rows = np.hstack(columns)
        yield "weights", hierarchy.part_of[node], times, rows[1:], rows[0]


def _warn_of_the_rest(take: Take, hierarchy: NodeHierarchy) -> None:
    """Warn of the properties that a take changes and a clip cannot, such as a light's colour.

    A property that a user added to a node drives a rig, whose effect is in the other curves.
    """
    sliders = {it.property_name for own in hierarchy.blend_channels.values() for it in own}
    changed = (
        name
        for owner, names in take.channels.items()
        for name in names.keys() - {*poses.PROPERTIES, "DeformPercent"} - sliders
        if owner.kind in ("NodeAttribute", "Material", "Texture") or name == "Visibility"
        if any(np.ptp(curve.values) for curve in take.curves(owner, name))
    )
    take.document.warn_of("its clips do not animate", changed)
