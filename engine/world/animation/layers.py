"""Plays AnimationLayers over the poses of one batch's players."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from engine.components import AnimationLayer
from engine.components.animation import clip_names
from engine.components.model import TOP
from engine.components.record import table_of
from engine.components.table import Columns
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.resources.clips import Tracks
from engine.world.animation.clip_set import ClipSet
from engine.world.animation.events import Sweep
from engine.world.animation.skeleton import bone_named
from engine.world.scene import Scene

NO_CLIP = -1
_VOICES = 4  # the clip that a layer plays, and then those that are fading out
_VOICE = np.dtype([("clip", np.intp), ("time", "f8"), ("loop", "?"), ("share", "f8")], align=True)
_LAYER_STATE = np.dtype(
    [
        ("entity", np.int64),
        ("slot", np.intp),
        ("player", np.intp),
        ("rank", np.intp),  # among its player's layers, from the bottom
        ("is_new", np.bool_),
        ("is_fresh", np.bool_),  # as in a `Sweep`
        ("clip", np.int64),  # as the component's column holds it, like the next
        ("bone", np.int64),
        ("number", np.intp),  # of that clip
        ("weight", np.float64),
        ("voices", _VOICE, _VOICES),
    ],
    align=True,
)


class LayerPlayback(NamedTuple):
    """Where one layer is in its clips and fades: each voice's clip, time, loop and share."""

    voices: tuple[tuple[str | None, float, bool, float], ...]
    is_fresh: bool = False


class Share(NamedTuple):
    """The cells of one track that one voice of some layers moves. Each array has one for each."""

    rank: int
    cells: Ints
    curves: Ints
    voices: Records  # whose shares include their layers' weights


class Layers:
    """Keeps the layers of one batch, each a row of `_LAYER_STATE`, and blends them in."""

    def __init__(self, scene: Scene, clips: ClipSet) -> None:
        self._scene, self._clips = scene, clips
        self._lengths = np.append(clips.lengths, 0)  # the last is NO_CLIP's
        self._layers: Records = np.zeros(0, _LAYER_STATE)
        self._masks: Mask = np.zeros((0, len(clips.model.parts)), bool)  # by layer and part
        self._sounding: list[tuple[int, Ints, Records]] = []  # ranks, layers and their voices

    def __len__(self) -> int:
        return len(self._layers)

    @property
    def players(self) -> Ints:
        """Each layer's player."""
        return self._layers["player"]

    @property
    def playing(self) -> Ints:
        """The number of each layer's clip, or NO_CLIP if it has none or has no weight."""
        return np.where(self._layers["weight"] > 0, self._layers["number"], NO_CLIP)

    def assign(self, members: list[tuple[int, int]]) -> None:
        """Take these layers, each an entity and its player, oldest first. Known ones go on."""
        known = {entity: index for index, entity in enumerate(self._layers["entity"].tolist())}
        layers = np.zeros(len(members), _LAYER_STATE)
        masks = np.zeros((len(members), self._masks.shape[1]), bool)
        layers["is_new"], layers["voices"]["clip"], layers["voices"]["share"][:, 0] = True, -1, 1
        counts: dict[int, int] = {}
        for index, (entity, player) in enumerate(members):
            if entity in known:
                layers[index], masks[index] = (
                    self._layers[known[entity]],
                    self._masks[known[entity]],
                )
            layer, counts[player] = layers[index], counts.get(player, -1) + 1
            layer["entity"], layer["slot"] = entity, self._scene.slot_of(entity)
            layer["player"], layer["rank"] = player, counts[player]
        self._layers, self._masks = layers, masks
        self._list_sounding()

    def read(self) -> Columns:
        """Return the components' fields, for `advance`."""
        return self._scene.values(AnimationLayer, self._layers["slot"])

    def advance(self, now: Columns, dt: float, players: Records) -> tuple[Sweep, Ints]:
        """Move the layers on. Return what they played, and the players whose layers changed."""
        layers, voices = self._layers, self._layers["voices"]
        before = voices.copy()
        has_changed = layers["is_new"] | (layers["clip"] != now["clip"])
        has_changed |= layers["bone"] != now["bone"]
        for index in np.flatnonzero(has_changed).tolist():
            self._read_names(index)
        step, length = dt * now["speed"], self._lengths[layers["number"]]
        start = np.where(now["loop"], now["time"], now["time"].clip(0, length))
        end = np.where(now["loop"], start + step, (start + step).clip(0, length))
        has_ended = ~now["loop"] & np.where(now["speed"] < 0, end <= 0, end >= length)
        rows = self._scene.rows(AnimationLayer)[layers["slot"]]
        table_of(AnimationLayer).write("time", rows, end)
        table_of(AnimationLayer).write("finished", rows, has_ended)

        # A clip that has ended shows its last pose, and fades out from the next frame on.
        wanted = np.where(has_ended & now["finished"], NO_CLIP, layers["number"])
        is_starting = wanted != voices["clip"][:, 0]
        is_fresh = layers["is_fresh"] | is_starting | (start != voices["time"][:, 0])
        is_fresh &= wanted != NO_CLIP
        for index in np.flatnonzero(is_starting).tolist():
            self._start(index, wanted[index], at_once=players["is_new"][layers["player"][index]])
        voices["time"][:, 1:] += step[:, None] * (voices["share"][:, 1:] > 0)
        voices["time"][:, 0], voices["loop"][:, 0] = end, now["loop"]
        self._fade(np.where(now["fade"] > 0, dt / np.maximum(now["fade"], 1e-30), 1))

        has_changed |= (voices != before).any(axis=1) & (before["clip"] != NO_CLIP).any(axis=1)
        has_changed |= is_starting | (layers["weight"] != now["weight"])
        layers["weight"], layers["is_fresh"] = now["weight"], is_fresh & (step == 0)
        self._list_sounding()
        slots, in_cycles = players["slot"][layers["player"]], np.zeros(len(layers), bool)
        sweep = Sweep(slots, start, end, np.sign(step), now["loop"], is_fresh, in_cycles)
        return sweep, layers["player"][has_changed]

    def shares(self, tracks: Tracks) -> list[Share]:
        """Return what the layers add to one track, from the bottom up."""
        found = []
        for rank, layers, voices in self._sounding:
            curves = tracks.curves_of.take(voices["clip"], axis=0)
            is_set = self._masks[layers[:, None], tracks.targets] & (curves >= 0)
            rows, columns = np.nonzero(is_set)
            if len(rows):
                cells = self.players.take(layers).take(rows) * len(tracks.targets) + columns
                found.append(Share(rank, cells, curves[is_set], voices.take(rows)))
        return found

    def playbacks(self) -> Iterator[tuple[int, LayerPlayback]]:
        """Yield the entity and the playback of each layer that has played."""
        for layer in self._layers[~self._layers["is_new"]]:
            voices = tuple(
                (self._clips.names.get(clip), time, loop, share)
                for index, (clip, time, loop, share) in enumerate(layer["voices"].tolist())
                if share or not index
            )
            yield int(layer["entity"]), LayerPlayback(voices, bool(layer["is_fresh"]))

    def resume(self, playbacks: Mapping[int, LayerPlayback]) -> None:
        """Put layers, by entity, where they were. A clip that is no longer there is silent."""
        for index, entity in enumerate(self._layers["entity"].tolist()):
            if (saved := playbacks.get(entity)) and saved.voices:
                layer, numbers = self._layers[index], self._clips.numbers
                layer["voices"]["share"], layer["is_fresh"] = 0, saved.is_fresh
                for voice, (name, *rest) in enumerate(saved.voices[:_VOICES]):
                    layer["voices"][voice] = numbers.get(name or "", NO_CLIP), *rest
                layer["weight"] = self.read()["weight"][index]
                self._read_names(index)
        self._list_sounding()

    def _read_names(self, index: int) -> None:
        """Find the clip and the bones that a layer's component names."""
        layer, model = self._layers[index], self._clips.model
        component = self._scene.component(layer["slot"], AnimationLayer)
        assert component is not None
        clip, bones = component.clip, clip_names(component.bone)
        number = NO_CLIP if clip is None else self._clips.number_of(clip, "an AnimationLayer")
        tops = {bone_named(model, it, "AnimationLayer.bone") for it in bones}
        mask = self._masks[index]
        for at, part in enumerate(model.parts):
            mask[at] = at in tops or (not tops if part.parent == TOP else mask[part.parent])
        layer["number"], layer["is_new"] = number, False
        layer["clip"], layer["bone"] = hash(clip), hash(component.bone)

    def _start(self, index: int, clip: int, *, at_once: bool) -> None:
        """Fade a layer to a clip. If too many are fading out, the faintest makes room."""
        voices = self._layers["voices"][index]
        older = np.sort(voices, order="share")[:0:-1]
        older["share"] *= (not at_once) / older["share"].sum()
        voices[1:], voices[0] = older, (clip, 0, True, at_once)

    def _fade(self, gain: Floats) -> None:
        shares = self._layers["voices"]["share"]
        new = np.minimum(shares[:, 0] + gain, 1)
        new[new > 1 - 1e-9] = 1
        shares[:, 1:] *= ((1 - new) / np.maximum(1 - shares[:, 0], 1e-30))[:, None]
        shares[:, 0] = new

    def _list_sounding(self) -> None:
        """Note, for each rank and voice, the layers in which it has a clip and some weight."""
        voices, ranks = self._layers["voices"].copy(), self._layers["rank"]
        voices["share"] *= self._layers["weight"][:, None]
        is_on = (voices["clip"] != NO_CLIP) & (voices["share"] > 0)
        self._sounding = [
            (rank, layers, voices[layers, voice])
            for rank in range(ranks.max(initial=-1) + 1)
            for voice in np.flatnonzero(is_on.any(axis=0)).tolist()
            if len(layers := np.flatnonzero(is_on[:, voice] & (ranks == rank)))
        ]


def blend_layers(tracks: Tracks, shares: list[Share], cells: Ints, values: Floats) -> None:
    """Blend layers into the `values` of some `cells`, which are in ascending order."""
    for _, layer in itertools.groupby(shares, lambda it: it.rank):
        found, total = [], np.ones(len(cells))
        for _, own, curves, voices in layer:
            at = np.minimum(cells.searchsorted(own), len(cells) - 1)
            is_due = cells.take(at) == own
            at, due = at[is_due], voices[is_due]
            found.append(
                (at, due["share"], tracks.sample(curves[is_due], due["time"], due["loop"]))
            )
            total[at] -= due["share"]
        for at, weight, sampled in found:  # a running mean, which starts from what is below
            total[at] = so_far = np.maximum(total.take(at), 0) + weight
            values[at] = tracks.blend(values.take(at, axis=0), sampled, weight / so_far)
