"""Samples one field of many instances' parts, and writes it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components import Record
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.resources.clips import NO_CURVE, Tracks
from engine.resources.keyframes import Sampler
from engine.world.animated_fields import animated_field
from engine.world.animation.layers import Layers, Share, blend_layers
from engine.world.instances import INHERITED
from engine.world.journal import component_of
from engine.world.scene import Scene

Held = tuple[tuple[int, str, tuple[float, ...]], ...]  # each a part, a field and its values


class _Choice(NamedTuple):
    """Holds some cells, and what is needed to sample and write them in any frame."""

    cells: Ints
    owners: Ints  # their players
    curves: Ints
    sampler: Sampler
    rows: Ints


class Channels:
    """Animates one field, such as rotation, of all the parts that the model's clips move.

    Each array has a row for each player and a column for each part. A cell is a flat index in one.
    """

    def __init__(self, scene: Scene, track: str, tracks: Tracks) -> None:
        self._scene, self._track, self._tracks = scene, track, tracks
        self._field = animated_field(track, tracks.width)
        self._roots: Ints = np.zeros(0, np.intp)  # each player's slot
        empty: Ints = np.zeros((0, len(tracks.targets)), np.int64)
        self._entities = self._slots = self._curves = self._old_curves = empty
        self._mixed = self._old_mixed = empty  # a blend's second curves
        self._is_layered: Mask = empty.astype(bool)
        # Where a part fades from, if that is no curve.
        self._held: Floats = np.zeros((*empty.shape, tracks.width))
        self._due: _Choice | None = None  # what the last frame wrote, until a curve is replaced
        self._cause: object = None  # all else from which that followed

    def add(self, roots: Ints, parts: Ints) -> None:
        self._due = None
        self._roots = np.append(self._roots, roots)
        entities = parts[:, self._tracks.targets]
        none = np.full(entities.shape, NO_CURVE)
        self._entities = np.vstack([self._entities, entities])
        self._slots = np.vstack([self._slots, self._scene.slots_of(entities)])
        self._curves = np.vstack([self._curves, none])
        self._old_curves = np.vstack([self._old_curves, none])
        self._mixed = np.vstack([self._mixed, none])
        self._old_mixed = np.vstack([self._old_mixed, none])
        self._is_layered = np.vstack([self._is_layered, np.zeros(none.shape, bool)])
        self._held = np.vstack([self._held, np.zeros((*none.shape, self._tracks.width))])

    def keep(self, kept: Mask) -> None:
        self._due = None
        self._entities, self._slots = self._entities[kept], self._slots[kept]
        self._curves, self._old_curves = self._curves[kept], self._old_curves[kept]
        self._mixed, self._old_mixed = self._mixed[kept], self._old_mixed[kept]
        self._is_layered = self._is_layered[kept]
        self._held, self._roots = self._held[kept], self._roots[kept]

    def start(self, player: int, clips: list[int], was_fading: bool, below: Floats) -> None:
        """Give a player these clips' curves.

        Parts that only the last clips moved return to rest. The others are left to the game.
        """
        self._due = None
        old, new = self._curves[player].copy(), self._tracks.merged_curves(clips)
        at_rest = np.arange(len(old))  # a part's number is that of its curve at rest
        mixed = self._mixed[player].copy()
        was_moved = (old != NO_CURVE) & ((old != at_rest) | (mixed != NO_CURVE) | was_fading)
        self._curves[player] = np.where((new == NO_CURVE) & was_moved, at_rest, new)
        # A fade that is cut short goes on from the pose that it reached.
        plays_on = was_moved & (not was_fading)
        self._old_curves[player] = np.where(plays_on, old, NO_CURVE)
        self._old_mixed[player], self._mixed[player] = np.where(plays_on, mixed, NO_CURVE), NO_CURVE
        self._held[player] = self._field.read(self._rows(player * len(old) + at_rest))
        if self._is_layered[player].any():  # the layers will be blended in again
            self._held[player, self._is_layered[player]] = below[self._is_layered[player]]

    def below_layers(self, players: Records, player: int, share: Floats) -> Floats:
        """Return a player's pose as it is without its layers, for the cells that have one."""
        values, columns = np.array(self._held[player]), np.flatnonzero(self._is_layered[player])
        if len(columns):
            chosen = self._choose(players, player * len(values) + columns)
            values[columns] = self._sample(players, chosen, share)
        return values

    def pair(self, players: Ints, pairs: Ints, space: Ints) -> None:
        """Give each player two of the clips in `space` to mix. A part that one lacks is at rest."""
        self._due = None
        columns = np.flatnonzero((self._tracks.curves_of[space] != NO_CURVE).any(axis=0))
        for target, clips in zip((self._curves, self._mixed), pairs.T, strict=True):
            curves = self._tracks.curves_of[clips[:, None], columns]
            target[players[:, None], columns] = np.where(curves == NO_CURVE, columns, curves)

    def pose(
        self,
        players: Records,
        advanced: Mask,
        stirred: Mask,
        share: Floats | None,
        layers: Layers | None,
    ) -> None:
        """Write the cells that change in this frame. `share` is each player's cross-fade weight.

        A curve that stands still is written only for a player that is `stirred`.
        """
        heads, shares = players["now"], layers.shares(self._tracks) if layers else []
        is_mixed = np.count_nonzero(heads["mix"]) > 0
        flags = advanced.tobytes(), stirred.tobytes(), heads["loop"].tobytes()
        cause = self._scene.revision, is_mixed, flags
        if not self._due or cause != self._cause or layers is not None:
            moves = self._tracks.moves.take(self._curves)
            if is_mixed:
                moves |= self._tracks.moves.take(self._mixed) & (self._mixed != NO_CURVE)
            is_due = ((moves & advanced[:, None]) | stirred[:, None]) & (self._curves != NO_CURVE)
            if layers is not None:
                is_due |= self._cover(shares, players["layers_changed"])
            self._due = self._choose(players, is_due.ravel().nonzero()[0])
            self._cause = cause if layers is None else None
        if len(self._due.cells):
            values = self._sample(players, self._due, share)
            if shares:
                blend_layers(self._tracks, shares, self._due.cells, values)
            self._write(self._due.rows, values)

    def pose_unedited(
        self, players: Records, edited: dict[int, tuple[tuple[int, str], ...]], share: Floats
    ) -> None:
        """Pose the players that are keys of `edited`, apart from the fields that it lists."""
        is_due = np.zeros(self._curves.shape, bool)
        for player, fields in edited.items():
            parts = [part for part, field in fields if field == self._track]
            is_due[player] = ~np.isin(self._tracks.targets, parts)
        due = self._choose(players, np.flatnonzero(is_due & (self._curves != NO_CURVE)))
        self._write(due.rows, self._sample(players, due, share))

    def edited(self, players: Records, share: Floats) -> Iterator[tuple[int, int, str]]:
        """Yield the player, part and field of each cell that no longer has its clip's value."""
        cells = np.flatnonzero((self._curves != NO_CURVE) & ~self._is_layered)
        cells = cells[~self._holds(players, cells, share)]
        for cell in cells.tolist():
            player, column = divmod(cell, self._curves.shape[1])
            yield player, int(self._tracks.targets[column]), self._track

    def posed_fields(self, players: Records, share: Floats) -> Iterator[tuple[Record, str]]:
        cells = np.flatnonzero(self._curves != NO_CURVE)
        cells = cells[self._holds(players, cells, share)]
        cells = np.union1d(cells, np.flatnonzero(self._is_layered))
        for entity in self._entities.take(cells).tolist():
            if component := component_of(entity, self._field.kind):
                yield component, self._field.name

    def held(self, player: int) -> Iterator[tuple[int, str, tuple[float, ...]]]:
        """Yield the values that a player's parts fade from, where no curve gives them."""
        is_held = (self._curves[player] != NO_CURVE) & (self._old_curves[player] == NO_CURVE)
        for column in np.flatnonzero(is_held).tolist():
            values = tuple(self._held[player, column].tolist())
            yield int(self._tracks.targets[column]), self._track, values

    def present(self, player: int) -> Iterator[tuple[int, str, tuple[float, ...]]]:
        """Yield the values that a player's animated parts have now, as `held` does."""
        columns = np.flatnonzero(self._curves[player] != NO_CURVE)
        values = self._field.read(self._rows(player * self._curves.shape[1] + columns))
        for part, value in zip(self._tracks.targets[columns].tolist(), values, strict=True):
            yield part, self._track, tuple(value.tolist())

    def hold(self, player: int, held: Held) -> None:
        """Restore the values that `held` gave, for the parts that the model still has."""
        self._due = None
        columns = {part: column for column, part in enumerate(self._tracks.targets.tolist())}
        for part, field, values in held:
            if field == self._track and part in columns and len(values) == self._tracks.width:
                cell = player, columns[part]
                self._held[cell], self._old_curves[cell] = values, NO_CURVE
                if self._curves[cell] == NO_CURVE:
                    self._curves[cell] = columns[part]  # it is on its way back to rest

    def _cover(self, shares: list[Share], has_changed: Mask) -> Mask:
        """Note the cells that layers move. Return those in which the layers have changed."""
        was_layered, self._is_layered = self._is_layered, np.zeros(self._curves.shape, bool)
        for it in shares:
            self._is_layered.flat[it.cells] = True
        return np.where(self._is_layered, has_changed[:, None] | ~was_layered, was_layered)

    def _holds(self, players: Records, cells: Ints, share: Floats) -> Mask:
        """Return which cells have their clips' values, to the precision of 32-bit numbers."""
        chosen = self._choose(players, cells)
        values = self._field.allowed(self._sample(players, chosen, share))
        is_close = np.isclose(self._field.read(chosen.rows), values, rtol=1e-6, atol=1e-6)
        return np.asarray(is_close.all(axis=1))

    def _choose(self, players: Records, cells: Ints) -> _Choice:
        width = self._curves.shape[1]
        owners, curves = cells // width, self._curves.take(cells)
        if np.count_nonzero(is_unplayed := curves == NO_CURVE):  # at rest, under a layer
            curves = np.where(is_unplayed, cells - owners * width, curves)
        sampler = self._tracks.keys.sampler(curves, players["now"]["loop"].take(owners))
        return _Choice(cells, owners, curves, sampler, self._rows(cells))

    def _sample(self, players: Records, chosen: _Choice, share: Floats | None) -> Floats:
        """Return the cells' values, blended with the pose that each player is fading from."""
        tracks, heads, (cells, owners, curves, sampler, _) = self._tracks, players["now"], chosen
        if np.count_nonzero(heads["mix"]):
            values = self._play(heads, owners, curves, self._mixed.take(cells))
        else:
            values = sampler.at((heads["time"] * heads["spans"][:, 0]).take(owners))
        if share is not None and len(
            fading := np.flatnonzero((share[owners] < 1) & (self._curves.take(cells) != NO_CURVE))
        ):
            cells, who = cells[fading], owners[fading]
            old = self._old_curves.take(cells)
            leaving = self._play(players["old"], who, old.clip(0), self._old_mixed.take(cells))
            held = self._held.reshape(-1, tracks.width)[cells]
            leaving = np.where(old[:, None] == NO_CURVE, held, leaving)
            values[fading] = tracks.blend(leaving, values[fading], share[who])
        return values

    def _play(self, heads: Records, owners: Ints, curves: Ints, second: Ints) -> Floats:
        """Sample some curves at their owners' playheads, and mix in a blend's second."""
        tracks, loop = self._tracks, heads["loop"].take(owners)
        seconds = heads["time"] * heads["spans"].T
        if not np.count_nonzero(heads["mix"]):
            return tracks.sample(curves, seconds[0].take(owners), loop)
        mix = heads["mix"].take(owners)
        at = np.flatnonzero((second != NO_CURVE) & (mix > 0))
        both = tracks.sample(
            np.concatenate([curves, second.take(at)]),
            np.concatenate([seconds[0].take(owners), seconds[1].take(owners.take(at))]),
            np.concatenate([loop, loop.take(at)]),
        )
        values, other = both[: len(curves)], both[len(curves) :]
        values[at] = tracks.blend(values.take(at, axis=0), other, mix.take(at))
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
        if np.count_nonzero(rows) < len(rows):
            rows, values = rows[rows > 0], values[rows > 0]
        self._field.write(rows, values)
