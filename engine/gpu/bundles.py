"""Records the GL calls of some draws, so that later frames can repeat them with little Python.

As with WebGPU's render bundles, only the values of uniforms may differ from one time to the next.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from engine.gpu.device import Device

Uniforms = Mapping[str, object]
NO_UNIFORMS: Uniforms = {}
_Calls = list[Callable[[], object]]
# Some GL calls, and then a function that is given the uniforms and makes the calls that they need.
_Run = tuple[_Calls, Callable[[Uniforms], object]]

# These make and change no object, and read nothing back.
_REPEATABLE = frozenset(
    f"gl{name}"
    for names in (
        "BindFramebuffer BindVertexArray UseProgram Viewport Scissor Enable Disable CullFace",
        "FrontFace BlendFunc ColorMask DepthFunc DepthMask DepthRange PointSize PolygonMode",
        "PolygonOffset Clear ClearColor BlitFramebuffer Flush DrawArrays DrawElements",
        "DrawElementsInstanced MultiDrawArrays MultiDrawElements",
    )
    for name in names.split()
)


class Bundle:
    """Holds recorded calls. They are right only while `Device.known_state` is as it then was."""

    def __init__(
        self, device: Device, runs: list[_Run], last: _Calls, draw_calls: int, triangles: int
    ) -> None:
        self._device, self._runs, self._last_calls = device, runs, last
        self._draw_calls, self._triangles = draw_calls, triangles
        self._state_after, self._formats = device.known_state(), device.formats

    def replay(self, uniforms: Uniforms) -> None:
        """Make the calls again. `uniforms` has the present values of those that draws share."""
        device = self._device
        try:
            for calls, update in self._runs:
                for call in calls:
                    call()
                update(uniforms)
            for call in self._last_calls:
                call()
        except BaseException:
            device.forget_state()
            raise
        device.assume_state(self._state_after, self._formats)
        device.draw_calls += self._draw_calls
        device.triangles += self._triangles


class BundleRecorder:
    """Stands in for a device's GL, and notes each call that it passes on."""

    def __init__(self, device: Device) -> None:
        self.is_repeatable = True
        self._device, self._gl = device, device.gl
        self._counts = device.draw_calls, device.triangles
        self._runs: list[_Run] = []
        self._calls: _Calls = []

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._gl, name)
        if name in _REPEATABLE and self._device.bundle_recorder is self:
            return partial(self._record, function)
        self.is_repeatable = False
        return function

    def update(self, function: Callable[[Uniforms], object], uniforms: Uniforms) -> None:
        """Call a function that sets uniforms. Each replay calls it again, with its own."""
        self._runs.append((self._calls, function))
        self._calls = []
        with _recording_with(self._device, None, self._gl):
            function(uniforms)

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a function whose GL calls follow from more than `Device.known_state`.

        Each replay calls it again. It must neither read nor change that state.
        """
        self.update(lambda uniforms: function(*arguments), NO_UNIFORMS)

    def bundle(self) -> Bundle | None:
        """Return what it has recorded, or None if some call cannot be repeated."""
        device, (draw_calls, triangles) = self._device, self._counts
        counts = device.draw_calls - draw_calls, device.triangles - triangles
        return Bundle(device, self._runs, self._calls, *counts) if self.is_repeatable else None

    def _record(self, function: Callable[..., object], *arguments: object) -> None:
        self._calls.append(partial(function, *arguments))
        function(*arguments)


@contextlib.contextmanager
def recording(device: Device) -> Iterator[BundleRecorder]:
    """Return a context in which a device draws as usual, and its calls are recorded."""
    recorder = BundleRecorder(device)
    with _recording_with(device, recorder, recorder):
        yield recorder


@contextlib.contextmanager
def _recording_with(device: Device, recorder: BundleRecorder | None, gl: object) -> Iterator[None]:
    before = device.bundle_recorder, device.gl
    device.bundle_recorder, device.gl = recorder, gl
    try:
        yield
    finally:
        device.bundle_recorder, device.gl = before
