"""Follows a scene's emitters, and gives birth to their particles."""

import secrets
import weakref

import numpy as np

from engine.components.particles import Particles, link_of, simulation_of
from engine.components.record import row_of, table_of
from engine.components.table import Columns
from engine.core.limits import PARTICLES
from engine.maths.arrays import Floats, Ints, Records, grown
from engine.world.particles import motion
from engine.world.particles.births import BIRTH_FIELDS, give_birth
from engine.world.particles.pool import Pool
from engine.world.scene import Scene

EMITTER = np.dtype(
    [
        ("entity", np.int64),  # 0 if this emitter's number is free
        ("slot", np.intp),
        ("row", np.intp),  # of its component
        ("is_new", bool),  # it has yet to have its first frame
        ("pose", float, (3, 4)),  # its world matrix in the last frame
        ("own_seed", np.int64),  # for while its component has none
        ("owed", float),  # the part of a particle that its rate has added up to
        ("pending", np.int64),  # its next burst
        ("streamed", np.int64),  # how many its rate has given birth to
        ("bursted", np.int64),
        ("first_kept", np.int64),  # its limit has ended the particles before this serial
        ("acceleration", float, 3),  # the forces that its particles' records hold for
        ("drag", float),
    ],
    align=True,
)
# Sums of frame times are not exact, and must not decide whether a particle is born or has ended.
_SHARE_SLACK, _TIME_SLACK = 1e-6, 1e-9
_MOST_AT_ONCE = 2**40  # so that no count overflows
_FIRST_BURST_NUMBER = 2**62  # bursts are numbered apart, so they do not change the stream's choices


class ParticleSimulation:
    """Holds one world's emitters and particles. An emitter's number is its index in `emitters`."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._follower = scene, scene.follow(Particles)
        self.time = 0.0  # game time since it was made
        self.emitters: Records = np.zeros(0, EMITTER)
        self.pool = Pool()
        self.version = 0  # it goes up when an emitter, its fields or its forces change
        self._numbers: dict[int, int] = {}  # by slot
        self._free: list[int] = []
        self._gravity: object = None
        self._resets = scene.resets
        self._counts: Ints | None = None

    @property
    def is_current(self) -> bool:
        """Whether the scene still mirrors the world that this is of."""
        return self._scene.resets == self._resets

    @property
    def has_emitters(self) -> bool:
        return bool(self._numbers)

    def number_of(self, entity: int) -> int | None:
        """Return the number of an entity's emitter, or None if it has none."""
        slot = self._scene.slot_of(entity)
        return None if slot is None else self._numbers.get(slot)

    def follow(self, gravity: tuple[float, float, float], *, previews: bool = False) -> None:
        """Take in the emitters that came, went or were written, and a change of gravity.

        With `previews`, one with `prewarm` starts again when it is written or moved, so that it
        shows the change although no time passes.
        """
        changes, slots = self._follower.take(), list[int]()
        if not changes.only_moves:
            touched = changes.added | changes.removed | changes.written[Particles]
            known = self.emitters["slot"][self.emitters["entity"] > 0]
            either = np.append(known, self._scene.slots_with(Particles))
            slots = np.unique(either[touched[either]]).tolist()
        if previews:
            is_changed = changes.moved | changes.written[Particles]
            known = self.emitters["slot"]
            stale = self.field("prewarm") & is_changed[known] & ~changes.added[known]
            self.emitters["row"][stale] = 0  # as if its component had been replaced
            slots += known[stale].tolist()
        if slots:
            self._take_in({slot: self._scene.component(slot, Particles) for slot in slots})
        if slots or gravity != self._gravity:
            self._gravity = gravity
            self._update_forces(gravity)
            self.version += 1

    def advance(self, dt: float) -> None:
        """Let some game time pass."""
        emitters = self.emitters
        poses = self._scene.matrices[emitters["slot"]]
        seconds = np.full(len(emitters), dt, float)
        if (is_new := emitters["is_new"]).any():
            emitters["pose"][is_new] = poses[is_new]
            emitters["pending"] += is_new * self.field("burst")
            seconds += (is_new & self.field("prewarm")) * self.field("lifetime")[:, 1]
            emitters["is_new"] = False
        self.time += dt
        due = np.minimum(emitters["owed"] + self.field("rate") * seconds, _MOST_AT_ONCE)
        streamed = (due + _SHARE_SLACK).astype(np.int64)
        emitters["owed"] = due - streamed
        try:
            born = self._give_birth(streamed, poses, dt)
            emitters["streamed"] += streamed
            emitters["bursted"] += emitters["pending"]
        finally:  # a burst that is past the world's limit is refused only once
            emitters["pose"], emitters["pending"] = poses, 0
        first_kept = emitters["streamed"] + emitters["bursted"] - self.field("limit")
        self.pool.end_early(first_kept * (first_kept > emitters["first_kept"]))
        emitters["first_kept"] = first_kept
        self._find_living()
        if born:
            self.add(born)

    def add(self, particles: Columns) -> None:
        """Add particles, given as columns of the pool."""
        self.pool.append(particles, self.time + _TIME_SLACK)
        self._counts = None

    def field(self, name: str) -> np.ndarray:
        """Return a field of each emitter's component. A free number has the default."""
        return table_of(Particles).columns[name].take(self.emitters["row"], axis=0)

    def finished(self) -> list[int]:
        """Return the entities that should now be despawned."""
        emitters, is_done = self.emitters, self.field("despawn")
        if not is_done.any():
            return []
        is_done &= (self.field("rate") == 0) & (emitters["streamed"] + emitters["bursted"] > 0)
        entities: list[int] = emitters["entity"][is_done & (self._count_each() == 0)].tolist()
        return entities

    def count_of(self, row: int) -> int:
        """Return how many particles the component in a row of its table has."""
        return int(self._count_each()[self.emitters["row"] == row].sum())

    def positions_of(self, row: int) -> Floats:
        """Return where the particles of the component in a row are, with the shape (n, 3)."""
        pool, chosen = self.pool, self.pool.living(self.emitters["row"] == row)
        positions, _ = self._moved(chosen)
        if turbulence := table_of(Particles).columns["turbulence"][row]:
            age = self.time - pool["born"][chosen]
            positions += turbulence * motion.wander(pool["random"][chosen], age)
        return np.ascontiguousarray(positions.T)

    def _take_in(self, components: dict[int, Particles | None]) -> None:
        gone = [
            self._numbers.pop(slot)
            for slot, component in components.items()
            if slot in self._numbers and not self._is_known(slot, component)
        ]
        if gone:
            self.emitters[gone] = 0
            self.pool["ends"][self.emitters["entity"].take(self.pool["emitter"]) == 0] = -np.inf
            self._find_living()
            self._free += gone
        present = {slot: it for slot, it in components.items() if it is not None}
        for slot, component in present.items():
            if slot not in self._numbers:
                self._add(slot, component)
            self.emitters["pending"][self._numbers[slot]] += link_of(component).pending
        for link in map(link_of, present.values()):  # apart, since entities may share a component
            link.simulation, link.pending = weakref.ref(self), 0

    def _is_known(self, slot: int, component: Particles | None) -> bool:
        """Return whether a slot still has the entity and the component that its emitter is of."""
        if component is None or simulation_of(component) is not self:
            return False
        emitter = self.emitters[self._numbers[slot]]
        return (emitter["entity"], emitter["row"]) == (
            self._scene.entities[slot],
            row_of(component),
        )

    def _add(self, slot: int, component: Particles) -> None:
        if not self._free:
            length = len(self.emitters)
            self.emitters = grown(self.emitters, 2 * length + 1)
            self._free, self._counts = list(range(2 * length, length - 1, -1)), None
        self._numbers[slot] = number = self._free.pop()
        emitter = self.emitters[number]
        emitter["entity"], emitter["slot"] = self._scene.entities[slot], slot
        emitter["row"], emitter["is_new"] = row_of(component), True
        emitter["own_seed"] = secrets.randbits(53)  # which any reader of JSON keeps exact

    def _update_forces(self, gravity: tuple[float, float, float]) -> None:
        """Restart the paths of the particles whose forces have changed, from where they are."""
        emitters, pool, drag = self.emitters, self.pool, self.field("drag")
        acceleration = self.field("acceleration") + np.outer(self.field("gravity_scale"), gravity)
        differs = (acceleration != emitters["acceleration"]).any(axis=1) | (
            drag != emitters["drag"]
        )
        differs &= ~emitters["is_new"]
        if differs.any() and len(chosen := pool.living(differs)):
            pool["position"][:, chosen], pool["velocity"][:, chosen] = self._moved(chosen)
            pool["since"][chosen] = self.time
            pool.generation += 1
        emitters["acceleration"], emitters["drag"] = acceleration, drag

    def _moved(self, chosen: Ints) -> tuple[Floats, Floats]:
        pool, numbers = self.pool, self.pool["emitter"][chosen]
        return motion.moved(
            pool["position"].take(chosen, axis=1),
            pool["velocity"].take(chosen, axis=1),
            self.emitters["acceleration"].T.take(numbers, axis=1),
            self.emitters["drag"].take(numbers),
            self.time - pool["since"][chosen],
        )

    def _give_birth(self, streamed: Ints, poses: Floats, dt: float) -> Columns | None:
        """Return the particles of the frame that has just ended: each emitter's burst and stream.

        Those that would have ended already are never made, however long the frame was.
        """
        emitters, rate, limit = self.emitters, self.field("rate"), self.field("limit")
        pending = emitters["pending"]
        if not (streamed.any() or pending.any()):
            return None
        may_live = np.minimum(rate * self.field("lifetime")[:, 1] + 1, limit).astype(np.int64)
        in_stream = np.minimum(streamed, may_live)
        in_burst = np.clip(limit - streamed, 0, pending)
        PARTICLES.check(int(in_stream.sum() + in_burst.sum()), "the world")
        # Each run is one emitter's burst or stream, and is counted back from its last particle.
        counts = np.append(in_burst, in_stream)
        runs = np.repeat(np.arange(len(counts)), counts)
        later = counts.cumsum().take(runs) - 1 - np.arange(len(runs))
        is_streamed, number = np.divmod(runs, len(emitters))
        bursted, all_streamed = emitters["bursted"] + pending, emitters["streamed"] + streamed
        numbers = np.append(_FIRST_BURST_NUMBER + bursted, all_streamed).take(runs) - 1 - later
        serials = np.append(bursted + emitters["streamed"], bursted + all_streamed).take(runs)
        since_due = (later + emitters["owed"].take(number)) / np.where(rate, rate, 1).take(number)
        age = np.where(is_streamed, np.maximum(since_due, 0), dt)

        pose = poses.transpose(1, 2, 0).take(number, axis=2)
        carried = 0
        if dt and (step := poses - emitters["pose"]).any():
            step = step.transpose(1, 2, 0).take(number, axis=2)
            pose -= step * (is_streamed * np.minimum(age / dt, 1))  # a burst is where it is now
            carried = step[:, 3] * (self.field("inherit_velocity").take(number) / dt)
        seeds = np.where(self.field("seed") < 0, emitters["own_seed"], self.field("seed"))
        fields = {name: self.field(name).take(number, axis=0) for name in BIRTH_FIELDS}
        births = give_birth(seeds.astype(np.uint64).take(number), numbers, fields, pose)
        born = self.time - age
        return births._asdict() | {
            "velocity": births.velocity + carried,
            "since": born,
            "born": born,
            "ends": born + births.lifetime,
            "serial": serials - 1 - later,
            "emitter": number,
        }

    def _find_living(self) -> None:
        self.pool.update(self.time + _TIME_SLACK)
        self._counts = None

    def _count_each(self) -> Ints:
        if self._counts is None:
            living = self.pool["emitter"][self.pool.is_alive]
            self._counts = np.bincount(living, minlength=len(self.emitters))
        return self._counts
