"""Puts each ThirdPerson camera behind its target, and out of the walls."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import esper
import msgspec
from pyglm import glm

from engine.components import Camera, ThirdPerson, Transform
from engine.components.record import fields_of
from engine.components.transform import lineage, position_towards, world_pose
from engine.core.display import Display
from engine.core.errors import WorldError
from engine.core.limits import LARGEST
from engine.core.saved_state import EntityRef
from engine.maths import glm_helpers
from engine.maths.glm_helpers import UP
from engine.physics.camera_probe import CameraProbe
from engine.world.changes import Follower
from engine.world.followed import Followed, followed_by
from engine.world.scene import Scene

if TYPE_CHECKING:
    from engine.physics.casts import Casts

_MARGIN = 0.05  # metres round the near plane. A moving wall is drawn up to a step from its collider
_EASING_OUT = 5.0  # the rate, per second, at which it regains its distance
_STIFFNESS = 12.0  # radians a second, of the spring by which it follows up and down
_MOST_LAG = 0.8  # metres by which its height may trail, as in a long fall
_FASTEST = 100.0  # metres a second. A target that went further, and a metre more, was teleported

_Number = Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)]


class Boom(msgspec.Struct, forbid_unknown_fields=True):
    """Where one camera is in its easing. Lengths are in metres."""

    camera: EntityRef
    target: EntityRef
    focus: tuple[_Number, _Number, _Number]  # the target's, in the last frame
    length: _Number
    side: _Number  # how far it is to the right
    lag: _Number = 0  # the height of what it looks at, above the focus
    climb: _Number = 0  # the speed at which what it looks at rises


class ThirdPersonState(msgspec.Struct, forbid_unknown_fields=True):
    """The third-person system's part of a save."""

    booms: list[Boom]


class ThirdPersonSystem(esper.Processor):
    """Places the cameras once their targets have moved. The input system has turned them."""

    state_type = ThirdPersonState

    def __init__(
        self, scene: Scene, display: Display, casts: Callable[..., "Casts | None"]
    ) -> None:
        self._scene, self._display, self._casts = scene, display, casts
        self._follower: Follower | None = None  # only for resets, and only while there are booms
        self._booms: dict[int, Boom] = {}  # by the camera's entity

    def process(self, dt: float) -> None:
        scene = self._scene
        scene.sync()
        if not (len(scene.slots_with(ThirdPerson)) or self._booms):
            self._follower = None
            return
        # Physics has just run. To sync it again for moved bones would double this system's time.
        casts = self._casts(syncs=self._sync())
        booms = [self._place(slot, dt, casts) for slot in scene.slots_with(ThirdPerson).tolist()]
        self._booms = {boom.camera.entity: boom for boom in booms if boom}

    def snapshot(self) -> ThirdPersonState | None:
        """Return the easing of each camera that is following something."""
        self._sync()
        booms = [it for camera, it in sorted(self._booms.items()) if esper.entity_exists(camera)]
        return ThirdPersonState(booms) if booms else None

    def restore(self, state: ThirdPersonState) -> None:
        """Resume the saved easing, once the cameras have been loaded."""
        self._sync()
        self._booms |= {boom.camera.entity: boom for boom in state.booms}

    def _sync(self) -> bool:
        """Drop the booms of a world that is gone. Return whether any entities came or went."""
        self._scene.sync()
        if not self._follower:
            self._follower = self._scene.follow()
            self._follower.take()
            return True
        if (changes := self._follower.take()).reset:
            self._booms = {}
        return not changes.only_moves

    def _place(self, slot: int, dt: float, casts: "Casts | None") -> Boom | None:
        scene, entity = self._scene, int(self._scene.entities[slot])
        rig, camera = scene.component(slot, ThirdPerson), scene.component(slot, Camera)
        if not (rig and (target := followed_by(rig))):
            return None
        if not (transform := scene.component(slot, Transform)):
            esper.add_component(entity, transform := Transform())
        if not camera or target.transform in lineage(transform):
            raise WorldError(
                f"entity {entity} has a ThirdPerson, which belongs on a Camera that is neither its "
                "target nor a child of that"
            )
        boom = self._boom(entity, rig, target, dt)
        right, _, back = map(glm.dvec3, glm_helpers.orientation(world_pose(transform)[0]))
        probe = CameraProbe(casts, self._radius(camera), target.entity, rig.ignores)
        # Each leg starts where the last has found room, so the whole way from the body is clear.
        place = probe.cleared(target.core)
        rise = target.focus.y + boom.lag - place.y
        place += (way := UP * math.copysign(1, rise)) * probe.room(place, way, abs(rise))
        sign = math.copysign(1, rig.shoulder or boom.side)
        room = probe.room(place, right * sign, max(abs(rig.shoulder), boom.side * sign))
        boom.side = sign * min(_eased(boom.side * sign, min(abs(rig.shoulder), room), dt), room)
        if boom.side * sign < 0:  # it is on its way from the other shoulder
            boom.side = -sign * probe.room(place, right * -sign, abs(boom.side))
        place += right * boom.side
        room = probe.room(place, back, rig.distance)
        boom.length = min(_eased(boom.length, room, dt), room)
        position = position_towards(transform, place + back * boom.length)
        if tuple(position) != fields_of(Transform)["position"].exact(transform):
            transform.position = position
        return boom

    def _boom(self, camera: int, rig: ThirdPerson, target: Followed, dt: float) -> Boom:
        """Return a camera's boom, with its height eased. It is new if its target is, or jumped."""
        boom, (x, y, z) = self._booms.get(camera), target.focus
        if (
            not boom
            or boom.target.entity != target.entity
            or math.dist(boom.focus, (x, y, z)) > 1 + _FASTEST * dt
        ):
            ends = EntityRef(camera), EntityRef(target.entity)
            return Boom(*ends, (x, y, z), rig.distance, rig.shoulder)
        if dt:
            # A critically damped spring, solved exactly for a focus that rises at an even speed.
            speed = (y - boom.focus[1]) / dt
            steady, decay = -2 * speed / _STIFFNESS, math.exp(-_STIFFNESS * dt)
            gap = boom.lag - steady
            drift = boom.climb - speed + _STIFFNESS * gap
            boom.lag = steady + (gap + drift * dt) * decay
            boom.climb = speed + (drift - _STIFFNESS * (gap + drift * dt)) * decay
            boom.lag = min(max(boom.lag, -_MOST_LAG), _MOST_LAG)
            if abs(boom.lag) + abs(boom.climb) < 1e-6:  # so that the view comes to rest
                boom.lag = boom.climb = 0
        boom.focus = x, y, z
        return boom

    def _radius(self, camera: Camera) -> float:
        """Return the radius of a ball round the camera that holds its near plane."""
        width, height = camera.target.size if camera.target else self._display.size
        *_, across, down = camera.viewport or (1, 1)
        aspect = width * across / (height * down) if height else 1
        # An orthographic view's near plane is as large as its picture, so no ball would fit.
        half = 0 if camera.height else camera.near * math.tan(math.radians(camera.fov) / 2)
        return math.hypot(camera.near, half, half * aspect) + _MARGIN


def _eased(now: float, wanted: float, dt: float) -> float:
    gap = (now - wanted) * math.exp(-_EASING_OUT * dt)
    return wanted + gap if abs(gap) > 1e-4 else wanted
