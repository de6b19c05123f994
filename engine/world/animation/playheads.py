"""Defines a playhead: a time in one clip, or in two clips that are mixed in step."""

import numpy as np

from engine.maths.arrays import Floats, Ints, Records
from engine.world.animation.root_motion import RootPaths

PLAYHEAD = np.dtype(
    [
        ("time", np.float64),  # in seconds, or for a blend in cycles
        ("loop", np.bool_),
        ("rate", np.float64),  # by how much `time` grows in a second
        ("is_blend", np.bool_),
        ("blend", np.float64),  # the Animator's, from which the next three follow
        ("clips", np.intp, 2),  # with no blend, the first is the one that gives root motion
        ("spans", np.float64, 2),  # each clip's seconds in a unit of `time`
        ("mix", np.float64),  # the second clip's share
    ],
    align=True,
)


def mix_by_number(
    heads: Records, which: Ints, blends: Floats, places: Floats, clips: Ints, lengths: Floats
) -> None:
    """Give some playheads the two clips on either side of their `blends`, among rising `places`."""
    along = np.interp(blends, places, np.arange(len(places)))
    lower = along.astype(np.intp)
    pairs = clips[np.column_stack([lower, np.minimum(lower + 1, len(places) - 1)])]
    mix, spans = along - lower, lengths[pairs]
    # A clip that is a single pose has no pace, and takes the other's.
    paces = np.where(spans > 0, spans, spans[:, ::-1])
    cycle = paces[:, 0] + (paces[:, 1] - paces[:, 0]) * mix
    heads["blend"][which], heads["mix"][which] = blends, mix
    heads["clips"][which], heads["spans"][which] = pairs, spans
    heads["rate"][which] = 1 / np.where(cycle > 0, cycle, 1)


def root_motion(paths: RootPaths, heads: Records, start: Floats, end: Floats) -> Floats:
    """Return each playhead's root motion between two of its times, as x, z and a turn."""
    sides = 2 if heads["mix"].any() else 1
    clips, spans = heads["clips"].T[:sides], heads["spans"].T[:sides]
    times = (start * spans).ravel(), (end * spans).ravel()
    both = paths.motion(clips.ravel(), *times, heads["loop"][None].repeat(sides, axis=0).ravel())
    first, second = both[: len(heads)], both[-len(heads) :]
    return np.asarray(first + (second - first) * heads["mix"][:, None])
