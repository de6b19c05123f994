"""Poses all the animated instances of one model at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components import Animator, Record
from engine.components.animation import Playing
from engine.components.model import Model
from engine.components.record import table_of
from engine.core.errors import WorldError, unknown
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.resources.clips import NO_CURVE, Tracks
from engine.world.animated_fields import animated_field
from engine.world.instances import INHERITED, Instance
from engine.world.journal import component_of
from engine.world.scene import Scene

_PLAYBACK_STATE = np.dtype(
    [
        ("key", np.int64),  # its Instance's hash
        ("slot", np.intp),
        ("is_new", np.bool_),
        ("clip", np.int64),  # as the Animator's column holds it
        ("length", np.float64),
        ("time", np.float64),  # of the pose that it is in
        ("loop", np.bool_),
        ("is_fading", np.bool_),
        ("faded", np.float64),  # in seconds
        ("old_time", np.float64),  # in the clip that it is fading from
        ("old_loop", np.bool_),
    ],
    align=True,
)


class Playback(NamedTuple):
    """Where one instance is in its clips and its cross-fade, apart from its Animator's fields."""

    clip: Playing  # which the Animator may have left since the last frame
    time: float
    loop: bool
    faded: float | None = None  # seconds of the cross-fade so far; None if there is none
    old_clip: Playing = None
    old_time: float = 0
    old_loop: bool = True
    # The pose that it fades from where no old clip gives one: (part's number, field, values).
    held: tuple[tuple[int, str, tuple[float, ...]], ...] = ()
    edited: tuple[tuple[int, str], ...] = ()  # fields that the game set after the clip did


class AnimationBatch:
    """Plays the clips of every instance of one model, with array operations.

    Each instance that has an Animator is a player: a row of `_PLAYBACK_STATE`.
    """

    def __init__(self, scene: Scene, model: Model) -> None:
        self._scene, self._model = scene, model
        self._players: Records = np.zeros(0, _PLAYBACK_STATE)
        self._channels = [_Channels(scene, *item) for item in model.clips.tracks.items()]
        self._clips: dict[int, tuple[Playing, Playing]] = {}  # by key: playing, and fading out

    def __len__(self) -> int:
        return len(self._players)

    def add(self, members: list[tuple[int, Instance]]) -> None:
        """Add players, each given as its root's slot and its instance of the model."""
        players = np.zeros(len(members), _PLAYBACK_STATE)
        players["slot"] = [slot for slot, _ in members]
        players["key"], players["is_new"] = [hash(instance) for _, instance in members], True
        self._players = np.concatenate([self._players, players])
        for channels in self._channels:
            channels.add(players["slot"], np.array([instance.entities for _, instance in members]))

    def keep(self, keys: Ints) -> None:
        """Drop every player whose instance's hash is not among `keys`."""
        kept = np.isin(self._players["key"], keys)
        for key in self._players["key"][~kept].tolist():
            self._clips.pop(key, None)
        self._players = self._players[kept]
        for channels in self._channels:
            channels.keep(kept)

    def pose(self, dt: float) -> None:
        """Write every player's pose. The Animators' times have already moved on by `dt`."""
        players, rows = self._players, self._scene.rows(Animator)[self._players["slot"]]
        now = table_of(Animator).take(rows)
        for index in np.flatnonzero(players["is_new"] | (players["clip"] != now["clip"])).tolist():
            animator = self._scene.component(players["slot"][index], Animator)
            assert animator is not None
            self._start(index, animator.clip)

        time, length = now["time"], players["length"]
        has_ended = np.where(now["speed"] < 0, time <= 0, time >= length)
        time = np.where(now["loop"], time, time.clip(0, length))
        table_of(Animator).write("time", rows, time)
        table_of(Animator).write("finished", rows, has_ended & ~now["loop"])

        advanced = (players["time"] != time) | (players["loop"] != now["loop"])
        players["time"], players["loop"], players["clip"] = time, now["loop"], now["clip"]
        players["faded"] += dt
        players["old_time"] += dt * now["speed"]
        share = self._fade_shares()
        for channels in self._channels:
            channels.pose(players, advanced, share)
        players["is_fading"] &= share < 1
        players["is_new"] = False

    def posed_fields(self) -> Iterator[tuple[Record, str]]:
        """Yield each component and field name that still has the value that a clip gave it."""
        for channels in self._channels:
            yield from channels.posed_fields(self._players, self._fade_shares())

    def playbacks(self) -> Iterator[tuple[int, Playback]]:
        """Yield the slot and the playback of each instance that has been posed."""
        edited: dict[int, list[tuple[int, str]]] = {}
        for channels in self._channels:
            for index, part, field in channels.edited(self._players, self._fade_shares()):
                edited.setdefault(index, []).append((part, field))
        for index in np.flatnonzero(~self._players["is_new"]).tolist():
            player = dict(
                zip(_PLAYBACK_STATE.names or (), self._players[index].tolist(), strict=True)
            )
            clip, old_clip = self._clips[player["key"]]
            playback = Playback(clip, player["time"], player["loop"])
            if player["is_fading"]:
                held = tuple(cell for channels in self._channels for cell in channels.held(index))
                old = old_clip, player["old_time"], player["old_loop"]
                playback = Playback(*playback[:3], player["faded"], *old, held)
            yield player["slot"], playback._replace(edited=tuple(edited.get(index, ())))

    def resume(self, playbacks: dict[int, Playback]) -> None:
        """Put new instances, by slot, where a save left them, and pose them."""
        players = self._players
        is_resumed = np.isin(players["slot"], list(playbacks))
        edited: dict[int, tuple[tuple[int, str], ...]] = {}
        for index in np.flatnonzero(is_resumed).tolist():
            player, saved = players[index], playbacks[int(players["slot"][index])]
            self._start(index, saved.old_clip)
            player["is_fading"] = False
            self._start(index, saved.clip)
            for channels in self._channels:
                channels.hold(index, saved.held)
            player["clip"] = hash(saved.clip)
            player["time"], player["loop"] = saved.time, saved.loop
            player["old_time"], player["old_loop"] = saved.old_time, saved.old_loop
            player["is_fading"], player["faded"] = saved.faded is not None, saved.faded or 0
            player["is_new"] = False
            edited[index] = saved.edited
        for channels in self._channels:
            channels.pose_unedited(players, edited, self._fade_shares())

    def _fade_shares(self) -> Floats:
        """Return how much of each instance's pose comes from its present clip, from 0 to 1."""
        players = self._players
        fade = self._scene.values(Animator, players["slot"])["fade"]
        is_fading = players["is_fading"] & ~players["is_new"] & (players["faded"] < fade)
        return np.where(is_fading, players["faded"] / np.maximum(fade, 1e-30), 1)

    def _start(self, index: int, clip: Playing) -> None:
        """Start a cross-fade from a player's present pose to `clip`."""
        player, clips = self._players[index], self._model.clips
        names = clip_names(clip)
        for name in names:
            if name not in clips.numbers:
                cause = unknown("clip", name, clips.numbers) if clips.numbers else "it has no clips"
                raise WorldError(f"an Animator cannot play {self._model.path.name}: {cause}")
        for channels in self._channels:
            channels.start(index, [clips.numbers[name] for name in names], player["is_fading"])
        old_clip, _ = self._clips.get(int(player["key"]), (None, None))
        self._clips[int(player["key"])] = clip, None if player["is_fading"] else old_clip
        player["length"] = max((clips.lengths[name] for name in names), default=0)
        player["old_time"], player["old_loop"] = player["time"], player["loop"]
        player["is_fading"], player["faded"] = True, 0


def clip_names(clip: Playing) -> tuple[str, ...]:
    """Return the names in an Animator's `clip`, which may be one, several or none."""
    return (clip,) if isinstance(clip, str) else clip or ()


class _Channels:
    """Animates one field, such as rotation, of all the parts that the model's clips move.

    Each array has a row for each player and a column for each part. A cell is a flat index in one.
    """

    def __init__(self, scene: Scene, track: str, tracks: Tracks) -> None:
        self._scene, self._track, self._tracks = scene, track, tracks
        self._field = animated_field(track, tracks.width)
        self._roots: Ints = np.zeros(0, np.intp)  # each player's slot
        empty: Ints = np.zeros((0, len(tracks.targets)), np.int64)
        self._entities = self._slots = self._curves = self._old_curves = empty
        # Where a part fades from, if that is no curve.
        self._held: Floats = np.zeros((*empty.shape, tracks.width))

    def add(self, roots: Ints, parts: Ints) -> None:
        self._roots = np.append(self._roots, roots)
        entities = parts[:, self._tracks.targets]
        none = np.full(entities.shape, NO_CURVE)
        self._entities = np.vstack([self._entities, entities])
        self._slots = np.vstack([self._slots, self._scene.slots_of(entities)])
        self._curves = np.vstack([self._curves, none])
        self._old_curves = np.vstack([self._old_curves, none])
        self._held = np.vstack([self._held, np.zeros((*none.shape, self._tracks.width))])

    def keep(self, kept: Mask) -> None:
        self._entities, self._slots = self._entities[kept], self._slots[kept]
        self._curves, self._old_curves = self._curves[kept], self._old_curves[kept]
        self._held, self._roots = self._held[kept], self._roots[kept]

    def start(self, player: int, clips: list[int], was_fading: bool) -> None:
        """Give a player these clips' curves.

        Parts that only the last clips moved return to rest. The others are left to the game.
        """
        old, new = self._curves[player].copy(), self._tracks.merged_curves(clips)
        at_rest = np.arange(len(old))  # a part's number is that of its curve at rest
        was_moved = (old != NO_CURVE) & ((old != at_rest) | was_fading)
        self._curves[player] = np.where((new == NO_CURVE) & was_moved, at_rest, new)
        # A fade that is cut short goes on from the pose that it reached.
        self._old_curves[player] = np.where(was_moved & (not was_fading), old, NO_CURVE)
        self._held[player] = self._field.read(self._rows(player * len(old) + at_rest))

    def pose(self, players: Records, advanced: Mask, share: Floats) -> None:
        """Write the cells that change in this frame. `share` is each player's cross-fade weight."""
        # A curve that stands still is written only while its clip fades in.
        moves = self._tracks.moves.take(self._curves) & advanced[:, None]
        cells = np.flatnonzero((moves | players["is_fading"][:, None]) & (self._curves != NO_CURVE))
        if len(cells):
            self._write(self._rows(cells), self._sample(players, cells, share))

    def pose_unedited(
        self, players: Records, edited: dict[int, tuple[tuple[int, str], ...]], share: Floats
    ) -> None:
        """Pose the players that are keys of `edited`, apart from the fields that it lists."""
        is_due = np.zeros(self._curves.shape, bool)
        for player, fields in edited.items():
            parts = [part for part, field in fields if field == self._track]
            is_due[player] = ~np.isin(self._tracks.targets, parts)
        cells = np.flatnonzero(is_due & (self._curves != NO_CURVE))
        self._write(self._rows(cells), self._sample(players, cells, share))

    def edited(self, players: Records, share: Floats) -> Iterator[tuple[int, int, str]]:
        """Yield the player, part and field of each cell that no longer has its clip's value."""
        cells = np.flatnonzero(self._curves != NO_CURVE)
        cells = cells[~self._holds(cells, self._sample(players, cells, share))]
        for cell in cells.tolist():
            player, column = divmod(cell, self._curves.shape[1])
            yield player, int(self._tracks.targets[column]), self._track

    def posed_fields(self, players: Records, share: Floats) -> Iterator[tuple[Record, str]]:
        cells = np.flatnonzero(self._curves != NO_CURVE)
        cells = cells[self._holds(cells, self._sample(players, cells, share))]
        for entity in self._entities.take(cells).tolist():
            if component := component_of(entity, self._field.kind):
                yield component, self._field.name

    def held(self, player: int) -> Iterator[tuple[int, str, tuple[float, ...]]]:
        """Yield the values that a player's parts fade from, where no curve gives them."""
        is_held = (self._curves[player] != NO_CURVE) & (self._old_curves[player] == NO_CURVE)
        for column in np.flatnonzero(is_held).tolist():
            values = tuple(self._held[player, column].tolist())
            yield int(self._tracks.targets[column]), self._track, values

    def hold(self, player: int, held: tuple[tuple[int, str, tuple[float, ...]], ...]) -> None:
        """Restore the values that `held` gave, for the parts that the model still has."""
        columns = {part: column for column, part in enumerate(self._tracks.targets.tolist())}
        for part, field, values in held:
            if field == self._track and part in columns and len(values) == self._tracks.width:
                cell = player, columns[part]
                self._held[cell], self._old_curves[cell] = values, NO_CURVE
                if self._curves[cell] == NO_CURVE:
                    self._curves[cell] = columns[part]  # it is on its way back to rest

    def _holds(self, cells: Ints, values: Floats) -> Mask:
        """Return which cells have these values, to the precision of a model's 32-bit numbers."""
        now, values = self._field.read(self._rows(cells)), self._field.allowed(values)
        return np.asarray(np.isclose(now, values, rtol=1e-6, atol=1e-6).all(axis=1))

    def _sample(self, players: Records, cells: Ints, share: Floats) -> Floats:
        """Return the cells' values, blended with the pose that each player is fading from."""
        tracks, owners = self._tracks, cells // self._curves.shape[1]
        time, loop = players["time"][owners], players["loop"][owners]
        values = tracks.sample(self._curves.take(cells), time, loop)
        if len(fading := np.flatnonzero(share[owners] < 1)):
            old, who = self._old_curves.take(cells[fading]), owners[fading]
            leaving = tracks.sample(old.clip(0), players["old_time"][who], players["old_loop"][who])
            held = self._held.reshape(-1, tracks.width)[cells[fading]]
            leaving = np.where(old[:, None] == NO_CURVE, held, leaving)
            values[fading] = tracks.blend(leaving, values[fading], share[who])
        return values

    def _rows(self, cells: Ints) -> Ints:
        """Return each cell's row in the component's table, or 0 for a part that is gone."""
        slots, by_slot = self._slots.take(cells), self._scene.rows(self._field.kind)
        rows = by_slot.take(slots) * (
            self._scene.entities.take(slots) == self._entities.take(cells)
        )
        if self._field.kind in INHERITED:  # a Material that the root gave its parts is the game's
            rows *= rows != by_slot.take(self._roots.take(cells // self._slots.shape[1]))
        return np.asarray(rows)

    def _write(self, rows: Ints, values: Floats) -> None:
        if not rows.all():
            rows, values = rows[rows > 0], values[rows > 0]
        self._field.write(rows, values)
