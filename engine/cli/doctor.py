"""Implements `gloam doctor`, which reports what this machine supports and what it lacks."""

import platform
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import esper

from engine import (
    App,
    GloamError,
    LightComponent,
    MeshRef,
    Settings,
    ShadowCaster,
    Transform,
    physics,
    sandbox,
)
from engine.app.app import runtime_of
from engine.core.input_state import InputState
from engine.gpu.device import Device
from engine.platform import Window
from engine.platform.speakers import open_device

_PACKAGES = ("gloam", "esper", "pyglet", "numpy", "pyglm", "pillow", "msgspec", "dracopy")


def run_checks() -> bool:
    """Print a report, and return whether Gloam can draw here in at least one way."""
    _print_row("Python", f"{platform.python_version()} on {platform.platform()}")
    _print_row("Packages", ", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    _print_row(
        "Physics", f"rapier3d {version('rapier3d')}" if physics.is_available() else physics.ABSENT
    )
    _print_row(
        "Sandbox", f"slimgui {version('slimgui')}" if sandbox.is_available() else sandbox.ABSENT
    )
    # Use another thread, as a game does: on Windows, miniaudio and pyglet need different COM modes.
    with ThreadPoolExecutor() as threads:
        _print_row("Sound", threads.submit(_check_sound).result())
    working = []
    for title, check in (("Headless", _check_headless), ("Window", _check_window)):
        try:
            _print_row(title, check())
            working.append(title)
        except GloamError as error:
            _print_row(title, f"MISSING: {error}")
    return bool(working)


def _check_sound() -> str:
    try:
        with open_device() as device:
            return f"ok, through {device.backend} (miniaudio {version('miniaudio')})"
    except OSError as error:
        return f"{error}, so games are silent"


def _check_headless() -> str:
    with App((64, 64), headless=True, settings=Settings(background=(0, 0, 0))) as app:
        esper.create_entity(Transform(position=(0, 1.7, 0)), MeshRef("cube"), ShadowCaster())
        esper.create_entity(LightComponent("directional"), ShadowCaster())
        app.step()
        if app.screenshot().getbbox() is None:
            raise GloamError("a test picture came out blank: update the graphics driver")
        return f"ok, a shadowed test picture was drawn\n{_describe(runtime_of(app).device)}"


def _check_window() -> str:
    window = Window((64, 64), "Gloam", InputState(), visible=False)
    try:
        return f"ok, {window.pixel_ratio:g} pixels a point\n{_describe(Device(window.gl))}"
    finally:
        window.close()


def _describe(device: Device) -> str:
    driver = device.driver
    speed = ": software, so a window starts on low quality" if driver.is_software else ""
    return (
        f"{driver.renderer} by {driver.vendor}{speed}\n"
        f"OpenGL {driver.version}\n"
        f"textures up to {driver.largest_texture}, {driver.texture_units} texture units, "
        f"MSAA up to {driver.most_samples}"
    )


def _print_row(title: str, text: str) -> None:
    print(f"{title:10}" + text.replace("\n", "\n" + " " * 10))
