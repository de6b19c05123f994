"""The order of the systems, and a game's own processors among them."""

import esper
import pytest

from frame_helpers import next_draws


class Idle(esper.Processor):
    def process(self, dt):
        self.dt = dt


SYSTEMS = (
    *("input", "scripts", "navigation", "physics", "animation", "third_person", "flashlight"),
    *("transforms", "billboards", "particles", "sound"),
    *("visibility", "shadows", "prepass", "fog", "occlusion", "bounce", "reflections"),
    *("lit", "effects", "post", "hud", "overlay", "sandbox"),
)


def test_the_systems_run_in_the_documented_order(app):
    app.step()
    assert tuple(app.stats.system_ms) == SYSTEMS


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize(("side", "offset"), [("before", -1), ("after", 1)])
def test_a_processor_goes_next_to_any_system(app, name, side, offset):
    app.add_system(idle := Idle(), **{side: name})
    app.step(0.25)
    order = list(app.stats.system_ms)
    assert (order.index("Idle") - order.index(name), idle.dt) == (offset, 0.25)


def test_a_processor_added_through_esper_runs_after_the_scripts(app):
    esper.add_processor(Idle())
    app.step()
    assert list(app.stats.system_ms)[1:4] == ["scripts", "Idle", "navigation"]


def test_an_unknown_system_is_refused(app):
    with pytest.raises(ValueError, match="did you mean 'shadows'"):
        app.add_system(Idle(), before="shadow")


def test_drawing_recovers_from_a_processor_that_raised_mid_frame(app, gl):
    class Faulty(esper.Processor):
        def process(self, dt):
            esper.remove_processor(Faulty)
            raise KeyError

    app.load("shadow-lab")
    app.add_system(Faulty(), after="visibility")
    with pytest.raises(KeyError):
        app.step()
    assert next_draws(app, gl, "depth.frag")
