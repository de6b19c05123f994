"""Calls the key handlers, and turns keys, mouse and sticks into the player's movement."""

import math

import esper
import numpy as np

from engine import physics
from engine.components import Camera, Character, FirstPerson, ThirdPerson, Transform
from engine.components.record import row_of, table_of
from engine.core.input_state import InputState
from engine.maths.arrays import Floats
from engine.scripting.level import CurrentLevel, Level
from engine.world import active_cameras
from engine.world.facing import turn_towards
from engine.world.followed import followed_by
from engine.world.scene import Scene

_STEEPEST = math.radians(89)  # straight up or down, the heading would be lost
_ZOOM_A_NOTCH = 0.9
_NARROWEST, _WIDEST = 10, 100  # degrees that the wheel zooms between
_STICK_SPEED = 1400  # a stick at full tilt, as the mouse's pixels a second
_CROUCHED_SPEED = 0.5

Player = FirstPerson | ThirdPerson
_PLAYERS = FirstPerson, ThirdPerson


def begin_frame(
    scene: Scene, controls: InputState, level: Level, dt: float, *, calls_handlers: bool = False
) -> None:
    """Advance the game's time, and make the new input current.

    Every system counts on this, so the main loop does it for a frame that has no InputSystem.
    """
    scene.sync()
    level.tasks.begin_frame(dt)
    is_stopped = level.paused or not level.time_scale
    if not level.events.has("fixed_update"):  # a handler added later must not see old presses
        controls.drop_fixed_step_events()
    controls.begin_frame(level.tasks.call if calls_handlers else lambda handler: None)
    if is_stopped:  # what is pressed in a pause menu is not for the game
        controls.drop_fixed_step_events()


class InputSystem(esper.Processor):
    """Starts the frame's input, and steers the camera if it has a FirstPerson or a ThirdPerson."""

    def __init__(self, scene: Scene, controls: InputState, current: CurrentLevel) -> None:
        self._scene, self._controls, self._current_level = scene, controls, current
        self._steered: Character | None = None

    def process(self, dt: float) -> None:
        scene, level = self._scene, self._current_level.level
        was_paused = level.paused
        begin_frame(scene, self._controls, level, dt, calls_handlers=True)
        scene.sync()  # a key's handler may have changed anything
        if was_paused or level.paused:
            return
        last, self._steered = self._steered, None
        if scene.has_any(_PLAYERS) and (slot := active_cameras.camera_slot(scene)) is not None:
            self._steer(slot, dt)
        if last and last is not self._steered:
            last.walk, last.crouch = (0, 0, 0), False

    def _steer(self, slot: int, dt: float) -> None:
        scene = self._scene
        player = scene.component(slot, ThirdPerson) or scene.component(slot, FirstPerson)
        transform = scene.component(slot, Transform)
        camera, character = scene.component(slot, Camera), scene.component(slot, Character)
        if not (player and transform and camera):
            return
        if self._has_mouse():
            self._zoom(camera)
        self._turn(transform, player, dt)
        if isinstance(player, ThirdPerson):
            self._steer_target(transform, player, dt)
        elif character and not player.fly and physics.is_available():
            self._steered = character
            self._walk(character, self._velocity(_heading(transform), player, flying=False))
        else:
            flying = player.fly or bool(character)
            if (way := self._velocity(_heading(transform), player, flying=flying)).any():
                transform.position += way * dt

    def _steer_target(self, camera: Transform, player: ThirdPerson, dt: float) -> None:
        if (target := followed_by(player)) and target.character:
            x, _, z = camera.right  # in the world, since the camera may have a parent
            velocity = self._velocity((math.atan2(-z, x), 0), player, flying=False)
            self._steered = target.character
            self._walk(target.character, velocity)
            turn_towards(target.entity, velocity[0], velocity[2], player.turn_speed * dt)

    def _has_mouse(self) -> bool:
        return self._current_level.level.captures_mouse is not False

    def _zoom(self, camera: Camera) -> None:
        if self._controls.wheel:
            fov = camera.fov * _ZOOM_A_NOTCH**self._controls.wheel
            camera.fov = min(max(fov, min(_NARROWEST, camera.fov)), max(_WIDEST, camera.fov))

    def _turn(self, transform: Transform, player: Player, dt: float) -> None:
        right, up = self._controls.mouse_motion if self._has_mouse() else (0, 0)
        stick = self._axis("look_right", "look_left"), self._axis("look_up", "look_down")
        travel = math.hypot(*stick) * _STICK_SPEED * dt  # squared, for fine aim near the middle
        right, up = right + stick[0] * travel, (up + stick[1] * travel) * (-1) ** player.invert
        right, up = self._controls.as_player_wishes(right, up)
        if right or up:
            yaw, pitch = _heading(transform)
            yaw -= math.radians(right * player.sensitivity)
            pitch = min(max(pitch + math.radians(up * player.sensitivity), -_STEEPEST), _STEEPEST)
            cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
            cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
            transform.rotation = (
                cos_yaw * cos_pitch,
                cos_yaw * sin_pitch,
                sin_yaw * cos_pitch,
                -sin_yaw * sin_pitch,
            )

    def _walk(self, character: Character, velocity: Floats) -> None:
        crouch = self._controls.held("crouch")
        walk = (velocity * (_CROUCHED_SPEED if crouch else 1)).tolist()
        if (walk, crouch) != (character.walk, character.crouch):  # a write would wake it
            character.walk, character.crouch = walk, crouch
        if self._controls.pressed("jump"):
            character.jump = True

    def _velocity(self, heading: tuple[float, float], player: Player, *, flying: bool) -> Floats:
        """Return the velocity that the movement keys ask for, in metres a second."""
        ahead, aside = self._axis("forward", "backward"), self._axis("strafe_right", "strafe_left")
        upward = self._axis("rise", "sink") * flying
        if not (ahead or aside or upward):
            return np.zeros(3)
        yaw, pitch = heading
        level = math.cos(pitch * flying)
        forward = -math.sin(yaw) * level, math.sin(pitch * flying), -math.cos(yaw) * level
        way = ahead * np.array(forward) + (aside * math.cos(yaw), upward, -aside * math.sin(yaw))
        speed = player.speed * (player.sprint if self._controls.held("sprint") else 1)
        return np.asarray(way * (speed / max(float(np.linalg.norm(way)), 1)))

    def _axis(self, more: str, less: str) -> float:
        return self._controls.amount(more) - self._controls.amount(less)


def _heading(transform: Transform) -> tuple[float, float]:
    """Return the yaw and the pitch in radians. They are not cached, since scripts turn cameras."""
    w, x, y, z = table_of(Transform).columns["rotation"][row_of(transform)].tolist()
    yaw = math.atan2(2 * (w * y - x * z), 1 - 2 * (y * y + z * z))  # of its right-hand side
    return yaw, math.asin(min(max(2 * (w * x - y * z), -1), 1))
