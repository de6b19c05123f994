"""Gives birth to the particles of every `Particles` component."""

import esper

from engine.components import Particles
from engine.components.settings import Settings
from engine.core.editor_overrides import EditorOverrides
from engine.extract.frame import FrameState
from engine.world.particles import saving
from engine.world.particles.saving import ParticleState
from engine.world.particles.simulation import ParticleSimulation
from engine.world.scene import Scene


class ParticleSystem(esper.Processor):
    """Advances the world's particles, and leaves them in the FrameState to be drawn."""

    state_type = ParticleState

    def __init__(
        self, scene: Scene, settings: Settings, overrides: EditorOverrides, frame_state: FrameState
    ) -> None:
        self._scene, self._settings = scene, settings
        self._overrides, self._frame_state = overrides, frame_state
        self._simulation: ParticleSimulation | None = None  # from the world's first emitter on

    def process(self, dt: float) -> None:
        had_emitters = self._simulation and self._simulation.has_emitters
        if not (had_emitters or self._has_components() or self._scene.needs_sync()):
            return
        simulation = self._catch_up(previews=not (dt or self._overrides.speed))
        if simulation and simulation.has_emitters:
            simulation.advance(dt)
            for entity in filter(esper.entity_exists, simulation.finished()):
                esper.delete_entity(entity)

    def snapshot(self) -> ParticleState | None:
        """Return the state that the components do not hold, or None if there is none."""
        simulation = self._catch_up()
        return saving.snapshot(simulation, self._scene) if simulation else None

    def restore(self, state: ParticleState) -> None:
        """Resume the saved emitters, once their entities have been loaded."""
        if simulation := self._catch_up():
            saving.restore(simulation, state)

    def _has_components(self) -> bool:
        return len(self._scene.slots_with(Particles)) > 0

    def _catch_up(self, *, previews: bool = False) -> ParticleSimulation | None:
        """Take in what the game has changed since this system last ran."""
        self._scene.sync()
        self._scene.propagate_transforms()
        if self._simulation and not self._simulation.is_current:
            self._simulation = None
        if not self._simulation and self._has_components():
            self._simulation = ParticleSimulation(self._scene)
        if self._simulation:
            self._simulation.follow(self._settings.gravity, previews=previews)
        self._frame_state.particles = self._simulation
        return self._simulation
