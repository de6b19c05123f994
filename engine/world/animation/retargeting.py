"""Converts one model's curves for the bones of the same names in another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Morph, Name
from engine.components.model import TOP, Model
from engine.core.errors import WorldError
from engine.maths.arrays import Floats
from engine.resources.clips import Curve
from engine.resources.keyframes import CUBIC
from engine.world.animated_fields import animated_field
from engine.world.animation.skeleton import Skeleton

_SAME_WAY = np.cos(np.radians(5))
_SAME_AXES = np.cos(np.radians(20))  # two builds of one rig differ by this much at a shoulder
_OTHER_AXES = np.cos(np.radians(60))
_MOST_LEG_RATIO = 3  # to the ratio of the sizes. Beyond it, the origins are not on the ground
_SAME_LENGTH = 0.02
_LEAST_HEIGHT = 1e-3
_NO_TURN = glm.dquat()


class _Map(NamedTuple):
    """Turns a key's value into `value @ matrix.T + offset`."""

    matrix: Floats
    offset: Floats | float = 0


class Retargeting:
    """Pairs the bones of a `source` model with those of a `target`, and converts curves.

    Rotations are copied if the bones have the same axes, whatever pose each file rests in.
    Otherwise each bone gets the turn from one file's axes to the other's, which is found from the
    rest poses. Positions are scaled to the target's size.
    """

    def __init__(self, source: Model, target: Model) -> None:
        self._source, self._target = source, target
        self._theirs, self._ours = Skeleton(source), Skeleton(target)
        self._pairs = _paired_by_name(source, target)
        animated = {int(it) for tracks in source.clips.tracks.values() for it in tracks.targets}
        if animated.isdisjoint(self._pairs):
            raise WorldError(
                f"an Animator cannot play the clips of {source.path.name} on {target.path.name}: "
                f"no bone has the same name. The clips move {_some(source, sorted(animated))}, "
                f"and the model has {_some(target, list(range(len(target.parts))))}"
            )
        self._bones = self._find_bones()
        self._compare_rest_poses()

    def curves(self) -> Iterator[tuple[str, Curve]]:
        """Yield the track and the converted curve for all that the target has a part for."""
        for track, tracks in self._source.clips.tracks.items():
            maps = {part: self._map(track, part, tracks.width) for part in tracks.targets.tolist()}
            for curve in tracks.curves():
                if found := maps[curve.part]:
                    values = curve.values @ found.matrix.T
                    values[slice(1, None, 3) if curve.mode == CUBIC else slice(None)] += found[1]
                    yield track, curve._replace(part=self._pairs[curve.part], values=values)

    def _find_bones(self) -> dict[int, int]:
        """Return the paired parts from the first that move down, each with the bone above it.

        Those above only hold an exporter's units and axes, and stay as the target has them.
        """
        tracks = self._source.clips.tracks
        fields = (tracks[it] for it in ("position", "rotation", "scale") if it in tracks)
        moved = {part for it in fields for part in it.parts_that_leave_rest()}
        bones: dict[int, int] = {}
        for part in self._pairs:
            above = self._theirs.nearest_above(part, bones)
            if part in moved or above != TOP:
                bones[part] = above
        return bones

    def _compare_rest_poses(self) -> None:
        """Find the ratio of the sizes, and whether pose, proportions and axes are the same."""
        theirs, ours, pairs = self._theirs, self._ours, self._pairs
        partners = set(pairs.values())
        links = [
            (above, part)
            for part in pairs
            if (above := theirs.nearest_above(part, pairs)) != TOP
            and ours.nearest_above(pairs[part], partners) == pairs[above]
        ]
        links = [link for link in links if link[0] in self._bones] or links
        ratios, in_model, in_bone, rolls = [], [], [], []
        self._swings: dict[int, list[tuple[glm.dvec3, glm.dvec3]]] = {}
        for above, part in links:
            one, other = theirs.reach(above, part), ours.reach(pairs[above], pairs[part])
            if min(glm.length(one), glm.length(other)) > 1e-6:
                ratios.append(glm.length(other) / glm.length(one))
                one, other = glm.normalize(one), glm.normalize(other)
                turns = theirs.turn(above), ours.turn(pairs[above])
                in_model.append(glm.dot(one, other))
                in_bone.append(glm.dot(glm.inverse(turns[0]) * one, glm.inverse(turns[1]) * other))
                rolls.append(2 * glm.dot(*turns) ** 2 - 1)
                self._swings.setdefault(above, []).append((one, other))
        # A file of clips may list bones with no rest pose. Its keys can only be copied.
        self._is_bare = not ratios and not any(any(theirs.positions[it]) for it in self._bones)
        self._size = float(np.median(ratios)) if ratios else None
        errors = np.abs(np.divide(ratios, self._size or 1) - 1)
        self._has_same_build = bool(ratios) and np.quantile(errors, 0.8) < _SAME_LENGTH
        self._has_same_pose = min(in_model, default=1) > _SAME_WAY
        is_rolled = self._has_same_pose and min(rolls, default=1) < _SAME_AXES
        # Most bones may run along their Y in both files, while a root's axes differ.
        is_turned = any(
            model > _SAME_AXES and bone < _OTHER_AXES
            for model, bone in zip(in_model, in_bone, strict=True)
        )
        self._has_same_axes = not (is_rolled or is_turned) and (
            np.median(in_bone or [1]) > _SAME_AXES
        )
        if self._size and not self._has_same_build:
            self._size = self._leg_ratio(self._size)

    def _leg_ratio(self, size: float) -> float:
        """Return the ratio of the hips' heights, which strides and crouches go by, or `size`."""
        for bone in self._bones:
            theirs, ours = self._theirs.poses[bone][1].y, self._ours.poses[self._pairs[bone]][1].y
            if min(theirs, ours) > _LEAST_HEIGHT:
                is_likely = 1 / _MOST_LEG_RATIO < ours / theirs / size < _MOST_LEG_RATIO
                return ours / theirs if is_likely else size
        return size

    def _map(self, track: str, part: int, width: int) -> _Map | None:
        if part not in self._pairs:
            return None
        theirs, ours, partner = self._theirs, self._ours, self._pairs[part]
        if track not in ("position", "rotation", "scale"):
            return self._other_map(track, part, width)
        if self._is_bare:
            return _Map(np.eye(width))
        if part not in self._bones:
            return None
        if track == "scale":
            rest = np.array(theirs.scales[part])
            factors = np.divide(ours.scales[partner], rest, np.ones(3), where=np.abs(rest) > 1e-9)
            return _Map(np.diag(factors))
        before, after = self._parent_turn(part), self._axes_turn(part)
        if track == "rotation":
            return _Map(np.array([list(before * glm.dquat(*it) * after) for it in np.eye(4)]).T)
        units = theirs.unit(theirs.parents[part]) / ours.unit(ours.parents[partner])
        matrix = np.array(glm.mat3_cast(before)) * units * (self._size or 1)
        # A file that rests in a pose of its clip has its hips away from where they stand.
        if self._has_same_build and not self._has_same_pose:
            return _Map(matrix)
        return _Map(matrix, ours.positions[partner] - matrix @ theirs.positions[part])

    def _other_map(self, track: str, part: int, width: int) -> _Map | None:
        """Return the map of a field that is no Transform's. Morph targets are paired by name."""
        ours = self._target.parts[self._pairs[part]].get(animated_field(track, width).kind)
        theirs = self._source.parts[part].get(Morph)
        if not (track == "weights" and isinstance(ours, Morph) and theirs):
            return _Map(np.eye(width)) if ours else None
        matrix = np.eye(len(ours.weights), width)
        if ours.names and theirs.names:
            matrix[:] = 0
            matrix[:, : len(theirs.names)] = np.equal.outer(ours.names, theirs.names)
        return _Map(matrix, np.where(matrix.any(axis=1), 0, ours.weights))

    def _axes_turn(self, bone: int) -> glm.dquat:
        """Return the target bone's orientation in the source bone's axes, in the same pose."""
        if bone == TOP or self._has_same_axes:
            return _NO_TURN
        theirs, ours = self._theirs.turn(bone), self._ours.turn(self._pairs[bone])
        return glm.inverse(theirs) * self._swing(bone) * ours

    def _swing(self, bone: int) -> glm.dquat:
        """Return the turn that points a target bone at rest as the source's points at rest."""
        while bone != TOP and len(self._swings.get(bone, ())) != 1:  # a hand follows its arm
            bone = self._bones[bone]
        if bone == TOP:
            return _NO_TURN
        [(theirs, ours)] = self._swings[bone]
        return glm.dquat(ours, theirs)  # type: ignore[call-overload, no-any-return]

    def _parent_turn(self, bone: int) -> glm.dquat:
        """Return the turn from the space of a source bone's parent to that of its partner's."""
        theirs, ours, partner = self._theirs, self._ours, self._pairs[bone]
        above = self._bones[bone]
        ours_above = self._pairs.get(above, TOP)
        down = glm.inverse(theirs.turn(above)) * theirs.turn(theirs.parents[bone])
        up = glm.inverse(ours.turn(ours.parents[partner])) * ours.turn(ours_above)
        turn = up * glm.inverse(self._axes_turn(above)) * down
        if above != TOP or not self._has_same_axes:
            return turn
        # What is above the skeleton is an exporter's change of axes, or else only where it stands.
        rest, wanted = theirs.rotations[bone], ours.rotations[partner]
        return max(_NO_TURN, turn, key=lambda it: round(abs(glm.dot(it * rest, wanted)), 4))


def _names(model: Model) -> dict[int, str]:
    return {at: name.text for at, part in enumerate(model.parts) if (name := part.get(Name))}


def _paired_by_name(source: Model, target: Model) -> dict[int, int]:
    """Return each source part's partner. A prefix such as "mixamorig:" counts only in a tie."""
    pairs: dict[int, int] = {}
    for simplified in (str, lambda name: re.split("[:|]", name)[-1].casefold()):
        taken, free = set(pairs.values()), dict[str, list[int]]()
        for part, name in _names(target).items():
            if part not in taken:
                free.setdefault(simplified(name), []).append(part)
        for part, name in _names(source).items():
            if part not in pairs and (found := free.get(simplified(name))):
                pairs[part] = found.pop(0)
    return dict(sorted(pairs.items()))


def _some(model: Model, parts: list[int]) -> str:
    names = _names(model)
    found = [repr(names[part][:60]) for part in parts if part in names]
    return ", ".join(found[:4]) + ", ..." * (len(found) > 4) or "only unnamed nodes"
