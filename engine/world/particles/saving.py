"""Describes a simulation's emitters and living particles for a save, and resumes them."""

from typing import Annotated

import msgspec
import numpy as np

from engine.components import Transient
from engine.core.limits import LARGEST, PARTICLES
from engine.core.saved_state import EntityRef
from engine.world.particles.births import RANDOM_BITS
from engine.world.particles.pool import PARTICLE
from engine.world.particles.simulation import ParticleSimulation
from engine.world.scene import Scene

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**61)]
_Finite = Annotated[float, msgspec.Meta(ge=-(LARGEST**2), le=LARGEST**2)]
_NAMES = PARTICLE.names or ()
_TIMES = "since", "born", "ends"
_KEPT = "is_new", "own_seed", "owed", "pending", "streamed", "bursted"


class SavedEmitter(msgspec.Struct, forbid_unknown_fields=True):
    """One emitter's progress, as `simulation.EMITTER` has it, and its particles."""

    entity: EntityRef
    is_new: bool
    own_seed: _Count
    owed: Annotated[float, msgspec.Meta(ge=-1, le=1)]
    pending: _Count
    streamed: _Count
    bursted: _Count
    pose: Annotated[list[_Finite], msgspec.Meta(min_length=12, max_length=12)]
    particles: bytes  # records of `PARTICLE`, whose times are from the moment of saving

    def __post_init__(self) -> None:
        if len(self.particles) % PARTICLE.itemsize:
            raise ValueError("the particles are damaged: they are not a whole number of records")
        records = np.frombuffer(self.particles, PARTICLE)
        are_finite = all((np.abs(records[name]) < LARGEST**3).all() for name in _NAMES)
        if not (are_finite and (records["lifetime"] > 0).all()):
            raise ValueError("the particles are damaged: a number is out of range")
        if (records["random"] >> RANDOM_BITS).any():
            raise ValueError("the particles are damaged: a random number is out of range")


class ParticleState(msgspec.Struct, forbid_unknown_fields=True):
    """The particle system's part of a save."""

    emitters: list[SavedEmitter]

    def __post_init__(self) -> None:
        count = sum(len(it.particles) for it in self.emitters) // PARTICLE.itemsize
        if count > PARTICLES.most:
            raise ValueError(f"it has {count:,} particles, and the limit is {PARTICLES.most:,}")


def snapshot(simulation: ParticleSimulation, scene: Scene) -> ParticleState | None:
    """Return what the components do not describe, or None if there is nothing."""
    pool, emitters = simulation.pool, simulation.emitters
    living = np.flatnonzero(pool.is_alive)
    living = living[np.argsort(pool["emitter"][living], kind="stable")]
    records = np.zeros(len(living), PARTICLE)
    for name in _NAMES:
        records[name] = pool[name][..., living].T - (simulation.time if name in _TIMES else 0)
    starts = records["emitter"].searchsorted(np.arange(len(emitters) + 1))
    records["emitter"] = 0  # loading gives it another number
    has_state = (emitters["entity"] > 0) & (~emitters["is_new"] | (emitters["pending"] > 0))
    has_state &= scene.nearest(emitters["slot"], Transient) < 0
    saved = [
        SavedEmitter(
            entity=EntityRef(int(emitters["entity"][number])),
            pose=emitters["pose"][number].ravel().tolist(),
            particles=records[starts[number] : starts[number + 1]].tobytes(),
            **{name: emitters[name][number].item() for name in _KEPT},
        )
        for number in np.flatnonzero(has_state)
    ]
    return ParticleState(sorted(saved, key=lambda it: it.entity.entity)) if saved else None


def restore(simulation: ParticleSimulation, state: ParticleState) -> None:
    """Resume saved emitters, which the simulation has just taken in."""
    parts = [np.zeros(0, PARTICLE)]
    for saved in state.emitters:
        if (number := simulation.number_of(saved.entity.entity)) is None:
            continue
        for name in _KEPT:
            simulation.emitters[name][number] = getattr(saved, name)
        simulation.emitters["pose"][number] = np.reshape(saved.pose, (3, 4))
        parts.append(np.frombuffer(saved.particles, PARTICLE).copy())
        parts[-1]["emitter"] = number
    records = np.concatenate(parts)
    for name in _TIMES:
        records[name] += simulation.time
    simulation.add({name: records[name].T for name in _NAMES})
