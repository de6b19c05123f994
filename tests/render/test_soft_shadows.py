import numpy as np
import pytest

from engine import LightComponent
from frame_helpers import colors_at, next_picture, red_at
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

# Behind a straight edge, the share of a disc that shows goes from 10% to 90% over this many radii.
TENTH_TO_NINE_TENTHS = 1.374


@pytest.fixture
def app(either_tuning, open_app):
    """The floor's middle from the side, under whatever hangs over it."""
    app = open_app((640, 120), view="shadow")
    spawn_camera((0, 0.45, 3), (0, 0, 0), fov=10)
    spawn_floor()
    return app


def penumbra(app):
    """The width and the middle of the shadow's edge, which runs along Z."""
    xs = np.linspace(-1.2, 1.2, 1201)
    lines = np.array([[(x, 0, z) for x in xs] for z in np.linspace(-0.1, 0.1, 8)])
    visible = colors_at(app, next_picture(app), lines)[..., 0].mean(axis=0) / 255
    return ((visible > 0.1) & (visible < 0.9)).sum() * 0.002, xs[0] + visible.sum() * 0.002


def roof(height):
    spawn_mesh((4, height, 0), (8, 0.01, 12))


@pytest.mark.parametrize(("height", "degrees"), [(1, 4), (4, 4), (4, 1.5)])
def test_a_suns_penumbra_is_as_wide_as_geometry_says(app, height, degrees):
    roof(height)
    spawn_sun((0, -1, 0), size=degrees)
    radius = height * np.tan(np.radians(degrees))
    width, middle = penumbra(app)
    assert width == pytest.approx(TENTH_TO_NINE_TENTHS * radius, rel=0.15)
    assert middle == pytest.approx(0, abs=0.1 * radius + 0.005)


@pytest.mark.parametrize("kind", ["point", "spot"])
@pytest.mark.parametrize("height", [1, 3])
def test_a_lamps_penumbra_is_as_wide_as_geometry_says(app, kind, height):
    roof(height)
    spawn_light(kind, (0, 5, 0), (0, 0, 0), size=0.3, inner_angle=40, outer_angle=45)
    radius = 0.3 * height / (5 - height)
    assert penumbra(app)[0] == pytest.approx(TENTH_TO_NINE_TENTHS * radius, rel=0.15)


def test_a_shadow_is_sharp_with_no_size_or_at_low_quality(app):
    roof(4)
    source = component_of(spawn_sun((0, -1, 0)), LightComponent)
    assert penumbra(app)[0] < 0.03
    source.size, app.settings.quality = 4, "low"
    assert penumbra(app)[0] < 0.05


def test_a_posts_shadow_is_sharp_at_its_foot_and_soft_at_its_tip(open_app):
    app = open_app((480, 480), view="shadow")
    spawn_camera((2.5, 6, 0), (2.5, 0, 0.01))
    spawn_floor()
    spawn_mesh((-0.02, 3, 2), (0.04, 6, 4))
    spawn_sun((1, -1, 0), size=3)
    across = np.array([np.linspace((x, 0, -0.8), (x, 0, 0.8), 400) for x in (0.15, 4.5)])
    visible = red_at(app, across)
    foot, tip = ((visible > 0.1) & (visible < 0.9)).sum(axis=1) * 0.004
    assert foot < 0.04
    assert tip > 0.3


def test_a_high_soft_shadow_lets_no_light_through_a_low_blocker(open_app):
    app = open_app(view="shadow")
    spawn_camera((0, 0.25, 2.5), (0, 0, 0))
    spawn_floor()
    spawn_mesh((0, 0.5, 0), (3, 0.05, 3))
    for x in np.arange(-2, 2, 0.3):
        spawn_mesh((x, 9, 0), (0.15, 0.05, 6))
    spawn_sun((0, -1, 0), size=2)
    assert red_at(app, np.linspace((-1, 0, 0), (1, 0, 0), 200)).max() < 0.02


@pytest.mark.parametrize("kind", ["directional", "point"])
def test_a_large_light_leaves_a_bare_floor_lit(app, kind):
    spawn_light(kind, (-6, 2, 0), (0, 0, 0), size=1)
    assert red_at(app, np.linspace((-1, 0, 0), (1, 0, 0), 200)).min() > 0.98
