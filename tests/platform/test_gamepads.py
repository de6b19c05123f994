"""pyglet's own Controller, on a device that the test moves."""

from unittest import mock

import pytest

from engine.core.input_state import InputState
from engine.platform.context import pyglet_module
from engine.platform.gamepads import Gamepads
from host import skip_or_fail

LAYOUT = "0300,Test pad,a:b0,leftshoulder:b1,leftx:a0,lefty:a1,righttrigger:a2,"


@pytest.fixture
def pad(real_gl):
    try:
        base = pyglet_module("input.base")
    except AttributeError as error:
        skip_or_fail(f"pyglet needs a part of XInput that Wine 8 lacks: {error}")

    class Device(base.Device):
        def get_controls(self):
            return parts

    parts = [base.Button("0"), base.Button("1")]
    parts += [
        base.AbsoluteAxis(name, low, 100) for name, low in (("x", -100), ("y", -100), ("z", 0))
    ]
    mapping = pyglet_module("input.controller")._parse_mapping(LAYOUT)
    controls, controller = InputState(), base.Controller(Device(None, "pad"), mapping)
    gamepads = Gamepads(controls)
    gamepads.on_connect(controller)

    def unplug(again=False):
        gamepads.on_disconnect(controller)
        if again:
            controller.close()
            gamepads.on_connect(controller)

    yield controls, parts, unplug
    gamepads.close()


def test_buttons_sticks_and_triggers_arrive_as_actions_and_end_when_it_is_unplugged(pad):
    controls, (a, shoulder, x, y, trigger), unplug = pad
    a.value = shoulder.value = True
    x.value, y.value, trigger.value = 10, 0, 30
    assert [controls.held(name) for name in ("jump", "pad_lshoulder")] == [True, True]
    assert (controls.amount("strafe_right"), controls.amount("pad_rtrigger")) == (
        0,
        pytest.approx(0.3),
    )
    x.value, y.value = 0, -100
    assert (controls.amount("forward"), controls.amount("backward")) == (1, 0)
    unplug()
    assert (controls.amount("forward"), controls.held("jump")) == (0, False)


def test_one_that_is_plugged_in_again_presses_once(pad):
    controls, (a, *_), replug = pad
    replug(again=True)
    a.value = True
    controls.begin_frame(print)
    assert controls.keys_pressed == ("pad_a",)


def test_a_system_without_xinput_runs_on_with_no_gamepads(monkeypatch, capsys):
    def load(name):
        if name == "input":
            raise OSError("Could not import XInput")
        return mock.Mock()

    monkeypatch.setattr("engine.platform.gamepads.pyglet_module", load)
    gamepads = Gamepads(InputState())
    gamepads.poll()
    gamepads.close()
    assert "gamepads cannot be used on this system" in capsys.readouterr().err
