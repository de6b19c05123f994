"""The instances of one model that have an Animator, posed all at once."""

import numpy as np

from engine.arrays import Floats, Ints, Mask, Records
from engine.components import Animator, Morph, Record, Transform
from engine.components.animation import MORPH_WEIGHTS
from engine.errors import WorldError, unknown
from engine.resources.clips import NO_CURVE, Tracks
from engine.resources.model import Model
from engine.world.instances import Instance
from engine.world.scene import Scene

_PLAYER = np.dtype(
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


class Cast:
    def __init__(self, scene: Scene, model: Model) -> None:
        self._scene, self._model = scene, model
        self._players: Records = np.zeros(0, _PLAYER)
        self._channels = [_Channels(scene, *item) for item in model.clips.tracks.items()]

    def __len__(self) -> int:
        return len(self._players)

    def add(self, members: list[tuple[int, Instance]]) -> None:
        """Each is a slot and its instance."""
        players = np.zeros(len(members), _PLAYER)
        players["slot"] = [slot for slot, _ in members]
        players["key"], players["is_new"] = [hash(instance) for _, instance in members], True
        self._players = np.concatenate([self._players, players])
        for channels in self._channels:
            channels.add(np.array([instance.entities for _, instance in members]))

    def keep(self, keys: Ints) -> None:
        kept = np.isin(self._players["key"], keys)
        self._players = self._players[kept]
        for channels in self._channels:
            channels.keep(kept)

    def pose(self, dt: float) -> None:
        """After the Animators' times have moved on by `dt`."""
        players, rows = self._players, self._scene.rows(Animator)[self._players["slot"]]
        now = Animator._table.take(rows)
        for index in np.flatnonzero(players["is_new"] | (players["clip"] != now["clip"])).tolist():
            self._start(index)

        time, length = now["time"], players["length"]
        has_ended = np.where(now["speed"] < 0, time <= 0, time >= length)
        time = np.where(now["loop"], time, time.clip(0, length))
        Animator._table.write("time", rows, time)
        Animator._table.write("finished", rows, has_ended & ~now["loop"])

        advanced = (players["time"] != time) | (players["loop"] != now["loop"])
        players["time"], players["loop"], players["clip"] = time, now["loop"], now["clip"]
        players["faded"] += dt
        players["old_time"] += dt * now["speed"]
        is_done = players["is_new"] | (players["faded"] >= now["fade"])
        share = np.where(is_done, 1, players["faded"] / np.maximum(now["fade"], 1e-30))
        for channels in self._channels:
            channels.pose(players, advanced, share)
        players["is_fading"] &= ~is_done
        players["is_new"] = False

    def _start(self, index: int) -> None:
        player, clips = self._players[index], self._model.clips
        animator = self._scene.component(player["slot"], Animator)
        assert animator is not None
        names = (animator.clip,) if isinstance(animator.clip, str) else animator.clip or ()
        for name in names:
            if name not in clips.numbers:
                fault = unknown("clip", name, clips.numbers) if clips.numbers else "it has no clips"
                raise WorldError(f"an Animator cannot play {self._model.path.name}: {fault}")
        for channels in self._channels:
            channels.start(index, [clips.numbers[name] for name in names], player["is_fading"])
        player["length"] = max((clips.lengths[name] for name in names), default=0)
        player["old_time"], player["old_loop"] = player["time"], player["loop"]
        player["is_fading"], player["faded"] = True, 0


class _Channels:
    """One field of the parts that clips move. Each array has a row a player, a column a part."""

    def __init__(self, scene: Scene, field: str, tracks: Tracks) -> None:
        self._scene, self._field, self._tracks = scene, field, tracks
        self._kind: type[Record] = Morph if field == "weights" else Transform
        empty: Ints = np.zeros((0, len(tracks.targets)), np.int64)
        self._entities = self._slots = self._curves = self._old_curves = empty
        # Where a part fades from, if that is no curve.
        self._held: Floats = np.zeros((*empty.shape, tracks.width))

    def add(self, parts: Ints) -> None:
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
        self._held = self._held[kept]

    def start(self, player: int, clips: list[int], was_fading: bool) -> None:
        """Parts that only the last clips moved return to rest. Others are left to the game."""
        old, new = self._curves[player].copy(), self._tracks.together(clips)
        at_rest = np.arange(len(old))  # a part's number is that of its curve at rest
        was_moved = (old != NO_CURVE) & ((old != at_rest) | was_fading)
        self._curves[player] = np.where((new == NO_CURVE) & was_moved, at_rest, new)
        # A fade that is cut short goes on from the pose that it reached.
        self._old_curves[player] = np.where(was_moved & (not was_fading), old, NO_CURVE)
        self._held[player] = self._read(self._rows(player * len(old) + at_rest))

    def pose(self, players: Records, advanced: Mask, share: Floats) -> None:
        tracks, curves = self._tracks, self._curves
        # A curve that stands still is written only while its clip fades in.
        due = (tracks.moves.take(curves) & advanced[:, None]) | players["is_fading"][:, None]
        cells = np.flatnonzero(due & (curves != NO_CURVE))
        if not len(cells):
            return
        owners = cells // curves.shape[1]
        values = tracks.sample(curves.take(cells), players["time"][owners], players["loop"][owners])
        if len(fading := np.flatnonzero(share[owners] < 1)):
            old, who = self._old_curves.take(cells[fading]), owners[fading]
            leaving = tracks.sample(old.clip(0), players["old_time"][who], players["old_loop"][who])
            held = self._held.reshape(-1, tracks.width)[cells[fading]]
            leaving = np.where(old[:, None] == NO_CURVE, held, leaving)
            values[fading] = tracks.blend(leaving, values[fading], share[who])
        self._write(self._rows(cells), values)

    def _rows(self, cells: Ints) -> Ints:
        """In the component's table; 0 for a part that is gone."""
        slots = self._slots.take(cells)
        is_there = self._scene.entities.take(slots) == self._entities.take(cells)
        return np.asarray(self._scene.rows(self._kind).take(slots) * is_there)

    def _read(self, rows: Ints) -> Floats:
        if self._kind is Transform:
            return np.asarray(Transform._table.columns[self._field][rows])
        values = np.zeros((len(rows), self._tracks.width))
        for into, row in zip(values, rows.tolist(), strict=True):
            weights = MORPH_WEIGHTS.at(row)[: len(into)]
            into[: len(weights)] = weights
        return values

    def _write(self, rows: Ints, values: Floats) -> None:
        if not rows.all():
            rows, values = rows[rows > 0], values[rows > 0]
        if self._kind is Transform:
            Transform._table.write(self._field, rows, values)
            return
        for row, weights in zip(rows.tolist(), values.tolist(), strict=True):
            MORPH_WEIGHTS.put(row, tuple(weights[: len(MORPH_WEIGHTS.at(row))]))
