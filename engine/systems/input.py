"""Keys and mouse, turned into the player's movement."""

import math

import esper
import numpy as np

from engine.components import Camera, FirstPerson, Transform
from engine.input import Input
from engine.world.scene import Scene

_STEEPEST = math.radians(89)  # straight up or down, the heading would be lost
_ZOOM_A_NOTCH = 0.9
_NARROWEST, _WIDEST = 10, 100  # degrees that the wheel zooms between


class InputSystem(esper.Processor):
    def __init__(self, scene: Scene, controls: Input) -> None:
        self._scene, self._controls = scene, controls

    def process(self, dt: float) -> None:
        self._scene.sync()
        self._controls._begin_frame()
        self._scene.sync()  # a key's handler may have changed anything
        slot = self._scene.camera_slot()
        if slot is None:
            return
        body = self._scene.component(slot, FirstPerson)
        transform = self._scene.component(slot, Transform)
        camera = self._scene.component(slot, Camera)
        if body and transform and camera:
            self._zoom(camera)
            self._turn(transform, body)
            self._move(transform, body, dt)

    def _zoom(self, camera: Camera) -> None:
        if self._controls.wheel:
            fov = camera.fov * _ZOOM_A_NOTCH**self._controls.wheel
            camera.fov = min(max(fov, min(_NARROWEST, camera.fov)), max(_WIDEST, camera.fov))

    def _turn(self, transform: Transform, body: FirstPerson) -> None:
        right, up = self._controls.mouse_motion
        if right or up:
            yaw, pitch = _heading(transform)
            yaw -= math.radians(right * body.sensitivity)
            pitch = min(max(pitch + math.radians(up * body.sensitivity), -_STEEPEST), _STEEPEST)
            cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
            cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
            transform.rotation = (
                cos_yaw * cos_pitch,
                cos_yaw * sin_pitch,
                sin_yaw * cos_pitch,
                -sin_yaw * sin_pitch,
            )

    def _move(self, transform: Transform, body: FirstPerson, dt: float) -> None:
        held = self._controls.held
        ahead = held("forward") - held("backward")
        aside = held("strafe_right") - held("strafe_left")
        upward = (held("rise") - held("sink")) * body.fly
        yaw, pitch = _heading(transform)
        pitch *= body.fly
        level = math.cos(pitch)
        forward = np.array([-math.sin(yaw) * level, math.sin(pitch), -math.cos(yaw) * level])
        step = ahead * forward + (aside * math.cos(yaw), upward, -aside * math.sin(yaw))
        if length := float(np.linalg.norm(step)):
            speed = body.speed * (body.sprint if held("sprint") else 1)
            transform.position += step * (speed * dt / length)


def _heading(transform: Transform) -> tuple[float, float]:
    """Yaw and pitch in radians. They are read back each time, so a script may turn the camera."""
    w, x, y, z = Transform._table.columns["rotation"][transform._row].tolist()
    yaw = math.atan2(2 * (w * y - x * z), 1 - 2 * (y * y + z * z))  # of its right-hand side
    return yaw, math.asin(min(max(2 * (w * x - y * z), -1), 1))
