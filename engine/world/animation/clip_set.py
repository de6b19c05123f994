"""Gathers the clips that an Animator can play: its model's, and those of its library."""

import numpy as np

from engine.components.clip_library import ClipLibrary
from engine.components.model import Model
from engine.components.record import row_of
from engine.core.errors import WorldError, unknown
from engine.maths.arrays import Floats
from engine.resources.clips import Curve, Tracks
from engine.world.animated_fields import animated_field
from engine.world.animation import root_motion
from engine.world.animation.retargeting import Retargeting


class ClipSet:
    """Has the clips for one model, library and choice of root motion, as one set of tracks.

    `numbers` has each clip's number under all its names, and `names` a name for each number.
    """

    def __init__(self, model: Model, library: ClipLibrary | None, root: str | bool) -> None:
        self.model, self._library = model, library  # held, so that its serial number stays its own
        self.numbers, self.tracks = dict(model.clips.numbers), dict(model.clips.tracks)
        self.lengths: Floats = np.array(list(model.clips.lengths.values()), float)
        self.paths: root_motion.RootPaths | None = None
        if library:
            self._add(library)
        if root:
            bone = root_motion.root_bone(model, self.tracks, root)
            in_place, self.paths = root_motion.extract(model, bone, self.tracks, self.lengths)
            for track, curves in in_place.items():
                if curves:
                    self._merge(track, curves)
        self.names = {number: name for name, number in reversed(self.numbers.items())}

    def number_of(self, name: str, user: str = "an Animator") -> int:
        """Return a clip's number, or raise an error that says what `user` cannot play."""
        if name not in self.numbers:
            cause = unknown("clip", name, self.numbers) if self.numbers else "it has no clips"
            raise WorldError(f"{user} cannot play {self.model.path.name}: {cause}")
        return self.numbers[name]

    def _add(self, library: ClipLibrary) -> None:
        firsts: dict[Model, int] = {}
        added: root_motion.Curves = {track: [] for track in self.tracks}
        for source in dict.fromkeys(library.models):
            firsts[source] = first = len(self.lengths)
            self.lengths = np.append(self.lengths, list(source.clips.lengths.values()))
            for track, curve in Retargeting(source, self.model).curves():
                added.setdefault(track, []).append(curve._replace(clip=first + curve.clip))
        for name, (source, clip) in library.names.items():
            self.numbers.setdefault(name, firsts[source] + source.clips.numbers[clip])
        for track, curves in added.items():
            self._merge(track, curves)

    def _merge(self, track: str, curves: list[Curve]) -> None:
        """Add curves to a track, in place of any that their clips have for the same parts."""
        old = self.tracks[track].curves() if track in self.tracks else ()
        curves = list({(it.clip, it.part): it for it in (*old, *curves)}.values())
        field = animated_field(track, max(it.values.shape[1] for it in curves))
        parts = sorted({it.part for it in curves})
        rows = [row_of(it) for part in parts if (it := self.model.parts[part].get(field.kind))]
        rest = dict(zip(parts, field.read(np.array(rows, np.intp)), strict=True))
        self.tracks[track] = Tracks(curves, rest, self.lengths, is_rotation=track == "rotation")
