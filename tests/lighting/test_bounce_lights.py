import math

import esper
import numpy as np
import pytest

from engine import LightComponent, ShadowCaster, Transform, turned
from engine.lighting import bounce_lights

INFINITE = math.inf, math.inf


def packed(app):
    app.step()
    lights = app._runtime.frame_state.frame.lights
    return bounce_lights.pack(lights, 1, np.zeros(3), 1, any_emitters=False)


@pytest.mark.parametrize("kind", ["directional", "spot"])
@pytest.mark.parametrize(
    ("change", "motion"),
    [
        (lambda app, it: setattr(app.get(it, Transform), "rotation", turned(1)), (0.01745, 0)),
        (lambda app, it: setattr(app.get(it, Transform), "position", (0, 0.5, 0)), (0, 0.5)),
        (lambda app, it: setattr(app.get(it, LightComponent), "color", "#ff0000"), INFINITE),
        (lambda app, it: esper.remove_component(it, ShadowCaster), INFINITE),
        (lambda app, it: app.destroy(it), INFINITE),
    ],
)
def test_it_tells_how_far_lights_moved_and_whether_a_sun_changed(app, kind, change, motion):
    light = app.spawn(LightComponent(kind))
    before = packed(app)
    change(app, light)
    after = packed(app)
    assert bounce_lights.motion(before, after) == pytest.approx(motion, abs=1e-4)
    assert bounce_lights.has_same_suns(before, after) == (kind == "spot")


def test_one_of_several_lights_going_off_counts_as_dimming_unless_it_gave_little(app):
    lamps = [app.spawn(LightComponent("point", intensity=it)) for it in (0.1, 2, 8)]
    for lamp, is_dimmed in zip(lamps, (False, True, True), strict=True):
        before = packed(app)
        app.destroy(lamp)
        assert bounce_lights.is_dimmed(before, packed(app)) == is_dimmed
