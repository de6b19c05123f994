"""Keeps each Flashlight at its offset from the camera, pointing where the camera does.

With a ThirdPerson camera, its target carries the flashlights.
"""

from collections.abc import Callable

import esper
from pyglm import glm

from engine.components import Flashlight, LightComponent, ThirdPerson, Transform
from engine.components.record import fields_of
from engine.components.transform import lineage, position_towards, rotation_towards, world_pose
from engine.core.errors import WorldError
from engine.core.input_state import InputState
from engine.maths import glm_helpers
from engine.scripting.level import CurrentLevel
from engine.world import active_cameras
from engine.world.followed import followed_by
from engine.world.scene import Scene

_CLEARANCE = 0.05  # metres

# Takes a start, a direction, a reach and an entity to ignore. Returns the free distance.
RoomQuery = Callable[[glm.dvec3, glm.dvec3, float, int], float]


class FlashlightSystem(esper.Processor):
    """Moves the flashlights, and switches them when their key is pressed.

    It runs after all that moves the camera and before anything is drawn, so the beam never lags.
    """

    def __init__(
        self, scene: Scene, controls: InputState, current: CurrentLevel, room: RoomQuery
    ) -> None:
        self._scene, self._current_level, self._room = scene, current, room
        controls.on_engine_key("flashlight", self._switch)

    def process(self, dt: float) -> None:
        scene = self._scene
        scene.sync()
        if not len(scene.slots_with(Flashlight)):
            return
        camera = active_cameras.ensure_camera(scene)
        linear, camera_position = world_pose(scene.component(camera, Transform))
        basis = glm_helpers.orientation(linear)
        target = followed_by(scene.component(camera, ThirdPerson))
        start = target.focus if target else camera_position
        bearer = target.entity if target else int(scene.entities[camera])
        for slot in scene.slots_with(Flashlight).tolist():
            entity = int(scene.entities[slot])
            flashlight = scene.component(slot, Flashlight)
            if slot == camera or not flashlight or not scene.component(slot, LightComponent):
                raise WorldError(
                    f"entity {entity} has a Flashlight, which belongs on an entity of its own "
                    'with a LightComponent("spot"), not on the camera\'s or on one with no light'
                )
            transform = scene.component(slot, Transform)
            if not transform:
                esper.add_component(entity, transform := Transform())
            pose = {"rotation": rotation_towards(transform, basis)}
            if not (target and target.transform in lineage(transform)):  # which holds it already
                hand = self._hand(start, basis * glm.dvec3(*flashlight.offset), bearer)
                pose["position"] = position_towards(transform, hand)
            for name, value in pose.items():
                # A write counts as a move, and would redraw the shadows of whatever is attached.
                if tuple(value) != fields_of(Transform)[name].exact(transform):
                    setattr(transform, name, value)

    def _hand(self, start: glm.dvec3, arm: glm.dvec3, bearer: int) -> glm.dvec3:
        """Return the point at `arm` from `start`, or a nearer one if a wall is in the way."""
        if not (length := glm.length(arm)):
            return start
        reach = length + _CLEARANCE
        room = self._room(start, arm / length, reach, bearer)
        fraction = max(room - _CLEARANCE, 0) / length if room < reach else 1
        return start + arm * fraction

    def _switch(self) -> None:
        if self._current_level.level.paused:
            return
        for slot in self._scene.slots_with(Flashlight).tolist():
            if light := self._scene.component(slot, LightComponent):
                light.enabled = not light.enabled
