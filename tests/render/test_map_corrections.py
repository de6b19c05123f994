"""Two-channel normal maps, and the colour that transparent texels hide."""

import numpy as np
import pytest
from PIL import Image

from engine import Camera, LightComponent, Material, turned

GREEN = 60, 180, 60
FACING = turned(90, (1, 0, 0))


@pytest.fixture
def app(open_app):
    app = open_app((48, 48), background=[level / 255 for level in GREEN])
    app.spawn(Camera(height=1), position=(0, 0, 2))
    return app


def frame(app):
    app.step()
    return np.asarray(app.screenshot().convert("RGB"), int)


def test_the_colour_of_transparent_texels_shows_only_when_opaque(app):
    texels = np.full((16, 16, 4), (*GREEN, 255), np.uint8)
    texels[:, 5:11] = 255, 0, 255, 0
    bars = Material("unlit", color_map=Image.fromarray(texels))
    app.spawn("plane", bars, rotation=FACING)
    assert frame(app)[24, 24, 0] > 200
    for bars.alpha_mode in ("mask", "blend"):
        for bars.uv_scale in (1, 100):
            assert np.abs(frame(app) - GREEN).max() <= 3


def test_a_normal_map_with_no_blue_is_lit_as_the_whole_one_is(app):
    app.spawn(LightComponent("directional", intensity=0.7), look_at=(-0.5, 0, -1), shadow=False)
    bumpy = Material(normal_map=Image.new("RGB", (4, 4), (204, 128, 230)))
    app.spawn("plane", bumpy, rotation=FACING)
    whole = frame(app)
    bumpy.normal_map = Image.new("RGB", (4, 4), (204, 128, 0))
    assert whole[24, 24, 0] > 150
    assert np.abs(frame(app) - whole).max() <= 2
