"""Poses all the animated instances of one model at once."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from engine.components import Animator, Record
from engine.components.animation import BlendSpace, Playing, clip_names
from engine.components.record import table_of
from engine.components.table import Columns
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.world.animation.channels import Channels, Held
from engine.world.animation.clip_set import ClipSet
from engine.world.animation.events import EventList, Passed, Sweep
from engine.world.animation.layers import NO_CLIP, Layers
from engine.world.animation.playheads import PLAYHEAD, mix_by_number, root_motion
from engine.world.instances import Instance
from engine.world.scene import Scene

_NO_EVENTS = hash(())
_PLAYBACK_STATE = np.dtype(
    [
        ("key", np.int64),  # which the system chose
        ("slot", np.intp),
        ("is_new", np.bool_),
        ("is_fresh", np.bool_),  # as in a `Sweep`
        ("layers_changed", np.bool_),
        ("is_remixed", np.bool_),  # since it was last posed
        ("clip", np.int64),  # as the Animator's column holds it
        ("length", np.float64),
        ("now", PLAYHEAD),  # of the pose that it is in
        ("old", PLAYHEAD),  # in what it is fading from
        ("is_fading", np.bool_),
        ("faded", np.float64),  # in seconds
        ("velocity", np.float64, 3),  # of its root motion in the last frame
        ("old_velocity", np.float64, 3),  # with which a fade that was cut short goes on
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
    blends: tuple[float, float] = 0, 0  # its own, and the old clip's
    is_fresh: bool = False
    velocities: tuple[float, ...] = ()  # `velocity` and `old_velocity`, if it has root motion
    held: Held = ()  # the pose that it fades from where no old clip gives one
    edited: tuple[tuple[int, str], ...] = ()  # fields that the game set after the clip did


class Played(NamedTuple):
    """What a frame's clips did besides posing."""

    events: list[Passed]
    motion: tuple[Ints, Floats] | None  # slots, and the x, z and turn of each one's root motion


class _Controls(NamedTuple):
    """Holds the Animators' fields that only a game writes, with an element for each player."""

    rows: Ints
    speed: Floats
    loop: Mask
    fade: Floats
    events: Ints  # hashes
    all_loop: bool
    has_events: bool


class AnimationBatch:
    """Plays one `ClipSet` on every instance of its model, with array operations.

    Each instance that has an Animator is a player: a row of `_PLAYBACK_STATE`.
    """

    def __init__(self, scene: Scene, clips: ClipSet) -> None:
        self._scene, self.clips = scene, clips
        self._players: Records = np.zeros(0, _PLAYBACK_STATE)
        self._channels = [Channels(scene, *item) for item in clips.tracks.items()]
        self._playing: dict[int, tuple[Playing, Playing]] = {}  # by key: playing, and fading out
        self._event_lists: dict[int, EventList] = {}  # by hash
        self.layers = Layers(scene, clips)
        self._had_layers = False
        self._controls: _Controls | None = None

    def __len__(self) -> int:
        return len(self._players)

    @property
    def slots(self) -> Ints:
        """Each player's slot."""
        return self._players["slot"]

    def add(self, members: list[tuple[int, int, Instance]]) -> None:
        """Add players, each given as its key, its root's slot and its instance of the model."""
        players = np.zeros(len(members), _PLAYBACK_STATE)
        players["key"], players["slot"], instances = zip(*members, strict=True)
        players["is_new"], players["now"]["clips"] = True, NO_CLIP
        self._players = np.concatenate([self._players, players])
        for channels in self._channels:
            channels.add(players["slot"], np.array([it.entities for it in instances]))

    def keep(self, keys: Ints) -> None:
        """Drop every player whose key is not among `keys`."""
        kept = np.isin(self._players["key"], keys)
        for key in self._players["key"][~kept].tolist():
            self._playing.pop(key, None)
        self._players = self._players[kept]
        for channels in self._channels:
            channels.keep(kept)

    def forget_fields(self) -> None:
        """Have the Animators read again, since one may have been written, added or removed."""
        self._controls = None

    def read(self) -> tuple[Floats, Columns | None]:
        """Return the Animators' times and the layers' fields, for `play`."""
        rows = self._controls.rows if self._controls else self._scene.rows(Animator)[self.slots]
        clock = table_of(Animator).columns["time"].take(rows)
        return clock, self.layers.read() if self.layers else None

    def play(self, dt: float, clock: Floats, layers_now: Columns | None) -> Played:
        """Move every player on by `dt` from its time in `clock`, and write its pose."""
        players, head, now = self._players, self._players["now"], self._controls or self._follow()
        step, loop, table = dt * now.speed, now.loop, table_of(Animator)
        start, time = self._times(clock, step, now)
        table.write("time", now.rows, time)
        table.write("finished", now.rows, not now.all_loop and self._has_finished(time, now))

        events, is_fresh = [], players["is_fresh"] | (start != head["time"])
        if now.has_events:
            sweep = Sweep(self.slots, start, time, np.sign(step), loop, is_fresh, head["is_blend"])
            events += self._events(sweep, now.events)
        if layers_now is not None:
            layer_sweep, changed = self.layers.advance(layers_now, dt, players)
            players["layers_changed"][changed] = True
            events += self._events(layer_sweep, now.events[self.layers.players], of_layers=True)
        advanced = (head["time"] != time) | (head["loop"] != loop)
        head["time"], head["loop"], players["is_fresh"] = time, loop, is_fresh & (step == 0)
        motion = None
        if self.clips.paths:
            motion = self.slots, self._root_motion(dt, head, start, now)
            if dt:
                players["velocity"] = motion[1] / dt
        if np.count_nonzero(is_fading := players["is_fading"]):
            players["faded"] += dt
            players["old"]["time"] += step * players["old"]["rate"]
            share = self._fade_shares(now.fade)
            self._pose(advanced, is_fading | players["is_remixed"], share)
            is_fading &= share < 1
        else:
            self._pose(advanced, players["is_remixed"], None)
        players["is_new"] = players["is_remixed"] = False
        return Played(events, motion)

    def foresee(self, seconds: float) -> tuple[Ints, Floats]:
        """Return the root motion that `play` would give in this many seconds, and move nothing."""
        now = self._controls or self._follow()
        heads, clock = self._players["now"].copy(), table_of(Animator).columns["time"][now.rows]
        start, heads["time"] = self._times(clock, seconds * now.speed, now)
        heads["loop"] = now.loop
        return self.slots, self._root_motion(seconds, heads, start, now)

    def posed_fields(self) -> Iterator[tuple[Record, str]]:
        """Yield each component and field name that still has the value that a clip gave it."""
        for channels in self._channels:
            yield from channels.posed_fields(self._players, self._fade_shares())

    def playbacks(
        self, keys: Container[int] | None = None, *, as_held_pose: bool = False
    ) -> Iterator[tuple[int, Playback]]:
        """Yield the slot and the playback of each player that has been posed, or of some of them.

        With `as_held_pose`, each is the start of a fade from the pose that it is in.
        """
        edited: dict[int, list[tuple[int, str]]] = {}
        for channels in self._channels:
            for index, part, field in channels.edited(self._players, self._fade_shares()):
                edited.setdefault(index, []).append((part, field))
        for index in np.flatnonzero(~self._players["is_new"]).tolist():
            if keys is None or self._players["key"][index] in keys:
                playback = self._playback(index)._replace(edited=tuple(edited.get(index, ())))
                if as_held_pose:
                    held = tuple(cell for it in self._channels for cell in it.present(index))
                    playback = playback._replace(faded=0, old_clip=None, held=held, velocities=())
                yield int(self.slots[index]), playback

    def resume(self, playbacks: Mapping[int, Playback]) -> None:
        """Put new instances, by slot, where a save left them, and pose them.

        One whose clip is gone, as after a new export, starts afresh.
        """
        players, self._controls = self._players, None
        edited: dict[int, tuple[tuple[int, str], ...]] = {}
        for index in np.flatnonzero(np.isin(players["slot"], list(playbacks))).tolist():
            player, saved = players[index], playbacks[int(players["slot"][index])]
            if {*clip_names(saved.clip), *clip_names(saved.old_clip)} - self.clips.numbers.keys():
                continue
            self._start(index, saved.old_clip, saved.blends[1])
            player["is_fading"] = False
            self._start(index, saved.clip, saved.blends[0])
            for channels in self._channels:
                channels.hold(index, saved.held)
            player["now"]["time"], player["now"]["loop"] = saved.time, saved.loop
            player["old"]["time"], player["old"]["loop"] = saved.old_time, saved.old_loop
            player["is_fading"], player["faded"] = saved.faded is not None, saved.faded or 0
            player["is_new"], player["is_fresh"] = False, saved.is_fresh
            if len(saved.velocities) == 6:
                player["velocity"], player["old_velocity"] = np.reshape(saved.velocities, (2, 3))
            edited[index] = saved.edited
        for channels in self._channels:
            channels.pose_unedited(players, edited, self._fade_shares())
        if self.layers:
            players["layers_changed"] = True
            self._pose(still := np.zeros(len(players), bool), still, self._fade_shares())

    def _playback(self, index: int) -> Playback:
        player = self._players[index]
        now, old = player["now"], player["old"]
        clip, old_clip = self._playing[int(player["key"])]
        velocities = *player["velocity"].tolist(), *player["old_velocity"].tolist()
        playback = Playback(clip, float(now["time"]), bool(now["loop"]))._replace(
            blends=(float(now["blend"]), float(old["blend"]) if player["is_fading"] else 0),
            is_fresh=bool(player["is_fresh"]),
            velocities=velocities if any(velocities) else (),
        )
        if not player["is_fading"]:
            return playback
        return playback._replace(
            faded=float(player["faded"]),
            old_clip=old_clip,
            old_time=float(old["time"]),
            old_loop=bool(old["loop"]),
            held=tuple(cell for channels in self._channels for cell in channels.held(index)),
        )

    def _follow(self) -> _Controls:
        """Take up the clips and the blends that the Animators have now, and keep the rest."""
        now = table_of(Animator).take(rows := self._scene.rows(Animator)[self.slots])
        players, head = self._players, self._players["now"]
        is_unstarted = players["is_new"] & ~players["is_fading"]
        for index in (is_unstarted | (players["clip"] != now["clip"])).nonzero()[0].tolist():
            animator = self._scene.component(players["slot"][index], Animator)
            assert animator is not None
            self._start(index, animator.clip, animator.blend)
        remixed = head["is_blend"] & (head["blend"] != now["blend"])
        if np.count_nonzero(remixed):
            self._remix(np.flatnonzero(remixed), now["blend"])
            players["is_remixed"] |= remixed
        self._controls = _Controls(
            rows,
            now["speed"],
            now["loop"],
            now["fade"],
            now["events"],
            all_loop=np.count_nonzero(now["loop"]) == len(rows),
            has_events=bool(np.count_nonzero(now["events"] != _NO_EVENTS)),
        )
        return self._controls

    def _times(self, clock: Floats, step: Floats, now: _Controls) -> tuple[Floats, Floats]:
        """Return each player's time before and after a step."""
        time = clock + step * self._players["now"]["rate"]
        if now.all_loop:
            return clock, time
        length = self._players["length"]
        start = np.where(now.loop, clock, np.minimum(np.maximum(clock, 0), length))
        return start, np.where(now.loop, time, np.minimum(np.maximum(time, 0), length))

    def _has_finished(self, time: Floats, now: _Controls) -> Mask:
        return ~now.loop & np.where(now.speed < 0, time <= 0, time >= self._players["length"])

    def _pose(self, advanced: Mask, stirred: Mask, share: Floats | None) -> None:
        # Once more after the last layer has gone, to take it off its bones.
        layers = self.layers if self.layers or self._had_layers else None
        for channels in self._channels:
            channels.pose(self._players, advanced, stirred, share, layers)
        if layers is not None:
            self._had_layers, self._players["layers_changed"] = bool(layers), False

    def _fade_shares(self, fade: Floats | None = None, later: float = 0) -> Floats:
        """Return how much of each instance's pose comes from its present clip, from 0 to 1."""
        players = self._players
        if not np.count_nonzero(players["is_fading"]):
            return np.ones(len(players))
        fade = self._scene.values(Animator, self.slots)["fade"] if fade is None else fade
        faded = players["faded"] + later
        is_fading = players["is_fading"] & ~players["is_new"] & (faded < fade)
        return np.where(is_fading, faded / np.maximum(fade, 1e-30), 1)

    def _start(self, index: int, clip: Playing, blend: float) -> None:
        """Start a cross-fade from a player's present pose to `clip`."""
        player, paths = self._players[index], self.clips.paths
        numbers = [self.clips.number_of(name) for name in clip_names(clip)]
        share = self._fade_shares() if self._had_layers else np.zeros(0)
        for channels in self._channels:
            below = channels.below_layers(self._players, index, share)
            channels.start(index, numbers, player["is_fading"], below)
        old_clip, _ = self._playing.get(int(player["key"]), (None, None))
        self._playing[int(player["key"])] = clip, None if player["is_fading"] else old_clip
        player["old"], player["old_velocity"] = player["now"], 0
        if player["is_fading"]:
            player["old"]["clips"], player["old_velocity"] = NO_CLIP, player["velocity"]
        player["clip"], player["is_fading"], player["faded"] = hash(clip), True, 0
        head, is_blend = player["now"], isinstance(clip, BlendSpace)
        head["is_blend"], head["blend"], player["is_fresh"] = is_blend, 0, True
        head["spans"], head["mix"], head["rate"], head["clips"] = 1, 0, 1, NO_CLIP
        player["length"] = 1 if is_blend else max(self.clips.lengths[numbers], default=0)
        if is_blend:
            self._remix(np.array([index]), np.broadcast_to(blend, len(self._players)))
        elif paths:
            head["clips"][0] = next((it for it in numbers[::-1] if paths.travels[it]), NO_CLIP)

    def _remix(self, indices: Ints, blends: Floats) -> None:
        """Give some players the clips and the mix for their `blends`."""
        players, heads = self._players, self._players["now"]
        for group in _groups(indices, players["clip"]):
            space, _ = self._playing[int(players["key"][group[0]])]
            assert isinstance(space, BlendSpace)
            numbers = np.array([self.clips.numbers[name] for name in space])
            before, places = heads["clips"][group], np.array(list(space.values()))
            mix_by_number(heads, group, blends[group], places, numbers, self.clips.lengths)
            if len(changed := group[(heads["clips"][group] != before).any(axis=1)]):
                for channels in self._channels:
                    channels.pair(changed, heads["clips"][changed], numbers)

    def _root_motion(self, dt: float, heads: Records, start: Floats, now: _Controls) -> Floats:
        """Return the root motion of the `dt` seconds that took the playheads on from `start`."""
        players, paths, step, fade = self._players, self.clips.paths, dt * now.speed, now.fade
        assert paths is not None
        motion = root_motion(paths, heads, start, heads["time"])
        if (players["is_fading"] & ~players["is_new"]).any():
            old, left = players["old"], (fade - players["faded"]).clip(0, dt)
            leaving = root_motion(paths, old, old["time"], old["time"] + step * old["rate"])
            # The old clip's mean share over the frame, in which the fade may end.
            mean = 1 - (self._fade_shares(fade) + self._fade_shares(fade, dt)) / 2
            share = mean * left / dt if dt else mean
            motion += (leaving + players["old_velocity"] * dt - motion) * share[:, None]
        return motion

    def _events(self, sweep: Sweep, lists: Ints, *, of_layers: bool = False) -> list[Passed]:
        """Return the events that the players, or their layers, passed. `lists` are hashes."""
        if not np.count_nonzero(has_some := lists != _NO_EVENTS):
            return []
        if len(self._event_lists) > 2 * len(self._players) + 16:
            self._event_lists.clear()
        found = []
        for group in _groups(np.flatnonzero(has_some), lists):
            if not (events := self._event_lists.get(key := int(lists[group[0]]))):
                animator = self._scene.component(sweep.slots[group[0]], Animator)
                assert animator is not None
                events = self._event_lists[key] = EventList(animator.events, self.clips)
            if of_layers:
                is_heard = self.layers.playing[group, None] == events.clips
            else:
                is_heard = self._hears(group, events.clips)
            found += events.passed(sweep.of(group), is_heard)
        return found

    def _hears(self, indices: Ints, clips: Ints) -> Mask:
        """Return whether each player plays each clip. Of a blend, only the stronger clip counts."""
        players, heads = self._players, self._players["now"]
        is_heard = np.zeros((len(players), len(clips)), bool)
        for group in _groups(indices, players["clip"]):
            playing, _ = self._playing[int(players["key"][group[0]])]
            if isinstance(playing, BlendSpace):
                stronger = heads["clips"][group, (heads["mix"][group] > 0.5).astype(np.intp)]
                is_heard[group] = stronger[:, None] == clips
            else:
                numbers = {self.clips.numbers[name] for name in clip_names(playing)}
                is_heard[group] = [clip in numbers for clip in clips.tolist()]
        return is_heard[indices]


def _groups(indices: Ints, values: Ints) -> list[Ints]:
    """Split some indices into groups that each have one value."""
    own = values[indices]
    if (own == own[0]).all():
        return [indices]
    order = own.argsort(kind="stable")
    return np.split(indices[order], np.flatnonzero(np.diff(own[order])) + 1)
