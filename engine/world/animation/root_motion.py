"""Takes a bone's travel over the ground out of clips, so that it can move their entity instead.

A place on the ground is the complex number z + ix. Turning about +Y then multiplies it.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.components.model import Model
from engine.core.errors import WorldError
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.clips import NO_CURVE, Curve, Tracks
from engine.resources.keyframes import LINEAR
from engine.world.animation.skeleton import Skeleton, bone_named

_SAMPLES_A_SECOND, _MOST_SAMPLES = 60, 10_000  # besides the keys, for splines and turns
_LEAST_TURN = np.radians(5)  # over a whole clip. Hips that only sway do not steer

# The product of each pair of the quaternions 1, i, j and k.
_PRODUCTS = np.array([list(glm.dquat(*a) * glm.dquat(*b)) for a in np.eye(4) for b in np.eye(4)])

Curves = dict[str, list[Curve]]  # by track
_Places = NDArray[np.complex128]


class RootPaths:
    """Has the path of the root bone in each clip. `travels` says which clips have one."""

    def __init__(self, paths: list[Curve], lengths: Floats) -> None:
        still = Curve(0, 0, LINEAR, np.zeros(1), np.zeros((1, 3)))
        self._tracks = Tracks(paths or [still], {0: np.zeros(3)}, lengths, is_rotation=False)
        self._curves, self._lengths = self._tracks.curves_of[:, 0].clip(0), lengths
        self.travels: Mask = self._tracks.moves[self._curves]

    def motion(self, clips: Ints, start: Floats, end: Floats, loop: Mask) -> Floats:
        """Return x, z and the turn in radians between two times, in the model's space at the first.

        A clip of NO_CURVE has none.
        """
        curves, lengths = np.where(clips < 0, 0, self._curves[clips]), self._lengths[clips]
        laps = np.floor(np.array([start, end]) / np.maximum(lengths, 1e-9)) * loop
        times = np.concatenate([*([start, end] - laps * lengths), lengths])
        x, z, turns = self._tracks.sample(np.tile(curves, 3), times, np.zeros(len(times), bool)).T
        (first, last, whole), turns = (z + 1j * x).reshape(3, -1), turns.reshape(3, -1)
        count, lap = laps[1] - laps[0], np.exp(1j * turns[2])
        # Each lap starts where the last ended, and as that left it turned: a geometric series.
        is_straight = np.abs(1 - lap) < 1e-6
        series = np.where(is_straight, count, (1 - lap**count) / np.where(is_straight, 1, 1 - lap))
        moved = (whole * series + lap**count * last - first) * np.exp(-1j * turns[0])
        return np.column_stack([moved.imag, moved.real, count * turns[2] + turns[1] - turns[0]])


def root_bone(model: Model, tracks: Mapping[str, Tracks], choice: str | bool) -> int:
    """Return the part that `Animator.root_motion` means: for True, the first that clips move."""
    if isinstance(choice, str):
        return bone_named(model, choice, "Animator.root_motion")
    if "position" not in tracks or not (moved := tracks["position"].parts_that_move()):
        raise WorldError(f"{model.path.name} has no root motion: no clip moves a bone's position")
    return min(moved)


def extract(
    model: Model, bone: int, tracks: Mapping[str, Tracks], lengths: Floats
) -> tuple[Curves, RootPaths]:
    """Return the curves that keep a bone in its place in each clip, and its paths."""
    skeleton = Skeleton(model)
    parent = skeleton.parents[bone]
    linear, origin = skeleton.poses[parent]
    to_model, to_bone = np.array(linear), np.array(glm_helpers.safe_inverse(linear))
    up = np.array(glm.inverse(skeleton.turn(parent)) * glm_helpers.UP)
    in_place: Curves = {"position": [], "rotation": []}
    paths = []
    for clip, length in enumerate(lengths.tolist()):
        own = {name: _curve_of(tracks.get(name), clip, bone) for name in in_place}
        keys = [tracks[name].times_of(it) for name, it in own.items() if it != NO_CURVE]
        count = min(int(length * _SAMPLES_A_SECOND) + 2, _MOST_SAMPLES)
        times = np.unique(np.concatenate([np.linspace(0, length, count), *keys]))
        sampled = {
            name: tracks[name].sample(np.full(len(times), it), times, np.zeros(len(times), bool))
            for name, it in own.items()
            if it != NO_CURVE
        }
        turns: Floats = np.zeros(len(times))
        if "rotation" in sampled and abs((all_turns := _turns(sampled["rotation"], up))[-1]) > (
            _LEAST_TURN
        ):
            turns, halves = all_turns, all_turns[:, None] / 2
            back = np.hstack([np.cos(halves), -np.sin(halves) * up])
            kept = _products(back, sampled["rotation"])
            in_place["rotation"].append(Curve(clip, bone, LINEAR, times, kept))
        local = sampled.get("position", np.tile(skeleton.positions[bone], (len(times), 1)))
        points = local @ to_model.T + np.array(origin)
        ground = points[:, 2] + 1j * points[:, 0]
        path: _Places = ground - np.exp(1j * turns) * ground[0]
        paths.append(Curve(clip, 0, LINEAR, times, np.column_stack([path.imag, path.real, turns])))
        if "position" in sampled:
            points[:, ::2] = points[0, ::2]
            kept = (points - np.array(origin)) @ to_bone.T
            in_place["position"].append(Curve(clip, bone, LINEAR, times, kept))
    return in_place, RootPaths(paths, lengths)


def _curve_of(tracks: Tracks | None, clip: int, bone: int) -> int:
    if tracks is None or bone not in tracks.targets:
        return NO_CURVE
    return int(tracks.curves_of[clip, tracks.targets.searchsorted(bone)])


def _turns(rotations: Floats, up: Floats) -> Floats:
    """Return how far each rotation has turned about `up` since the first, in radians."""
    since = _products(rotations, rotations[:1] * (1, -1, -1, -1))
    return np.unwrap(2 * np.arctan2(since[:, 1:] @ up, since[:, 0]))


def _products(a: Floats, b: Floats) -> Floats:
    """Multiply two arrays of quaternions."""
    return np.asarray((a[:, :, None] * b[:, None, :]).reshape(-1, 16) @ _PRODUCTS)


def moved_by(motion: Floats, rotations: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """Return the shift of each Transform's position, and its new rotation, for a `motion`."""
    x, z, turn = motion.T
    zero = np.zeros(len(motion))
    step = np.column_stack([zero, x * scales[:, 0], zero, z * scales[:, 2]])
    shift = _products(_products(rotations, step), rotations * (1, -1, -1, -1))[:, 1:]
    half = turn / 2 * np.sign(scales[:, 0] * scales[:, 2])  # a mirrored model turns the other way
    return shift, _products(rotations, np.column_stack([np.cos(half), zero, np.sin(half), zero]))
