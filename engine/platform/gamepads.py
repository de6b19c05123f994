"""Reports gamepad buttons, sticks and triggers as keys with an amount from 0 to 1."""

import math
from typing import Any

from engine.core.errors import say
from engine.core.input_state import InputState
from engine.core.keys import KEYS
from engine.platform.context import pyglet_module

_DEAD_ZONE = 0.15  # a stick at rest is seldom exactly centred


class Gamepads:
    """Treats all connected gamepads as one. Its `on_...` methods are pyglet's event handlers."""

    def __init__(self, controls: InputState) -> None:
        self._controls = controls
        self._open: list[Any] = []
        self._manager: Any = None
        self._app = pyglet_module("app")
        self._loop = self._app.platform_event_loop
        try:
            self._manager = pyglet_module("input").ControllerManager()
        except FileNotFoundError:  # Linux with no input devices at all
            pass
        except (AttributeError, OSError) as error:  # Windows or Wine, without all of XInput
            say(f"gamepads cannot be used on this system: {error}")
        if self._manager:
            self._manager.push_handlers(self)
            for controller in self._manager.get_controllers():
                self.on_connect(controller)

    def poll(self) -> None:
        """Deliver the gamepad events that are waiting."""
        if self._manager and not self._app.event_loop.is_running:  # on macOS it is running
            self._loop.step(0)
        self._loop.dispatch_posted_events()

    def close(self) -> None:
        while self._open:
            (controller := self._open.pop()).remove_handlers(self)
            controller.close()
        if self._manager:
            self._manager.remove_handlers(self)
            getattr(self._loop, "select_devices", set()).discard(self._manager)  # Linux only

    def on_connect(self, controller: Any) -> None:
        try:
            controller.open()
        except pyglet_module("input.base").DeviceException as error:
            say(f"cannot use the gamepad {controller.name}: {error}")
            return
        controller.push_handlers(self)
        self._open.append(controller)

    def on_disconnect(self, controller: Any) -> None:
        controller.remove_handlers(self)  # Windows reuses the object when it reconnects
        self._open = [other for other in self._open if other is not controller]
        for key in sorted(KEYS):
            if key.startswith("pad_"):
                self._controls.release(key)

    def on_button_press(self, controller: Any, button: str) -> None:
        if (key := _key(button)) in KEYS:
            self._controls.press(key)

    def on_button_release(self, controller: Any, button: str) -> None:
        if (key := _key(button)) in KEYS:
            self._controls.release(key)

    def on_trigger_motion(self, controller: Any, trigger: str, value: float) -> None:
        self._controls.tilt(_key(trigger), min(max(value, 0), 1))

    def on_stick_motion(self, controller: Any, stick: str, vector: Any) -> None:
        length = math.hypot(vector.x, vector.y)
        scale = max(min(length, 1) - _DEAD_ZONE, 0) / (1 - _DEAD_ZONE) / (length or 1)
        self._tilt(_key(stick), vector.x * scale, vector.y * scale)

    def on_dpad_motion(self, controller: Any, vector: Any) -> None:
        self._tilt("pad", vector.x, vector.y)

    def _tilt(self, control: str, right: float, up: float) -> None:
        for way, amount in {"right": right, "left": -right, "up": up, "down": -up}.items():
            self._controls.tilt(f"{control}_{way}", min(max(amount, 0), 1))


def _key(name: str) -> str:
    return "pad_" + name.replace("left", "l").replace("right", "r")
