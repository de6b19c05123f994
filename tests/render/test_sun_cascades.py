import numpy as np
import pytest

from engine import ShadowCaster
from frame_helpers import colors_at, next_picture, red_at
from scene_helpers import component_of, spawn_camera, spawn_floor, spawn_mesh, spawn_sun, turned


@pytest.fixture(params=["high", "low"])
def app(request, open_app):
    return open_app(view="shadow", quality=request.param)


def edge_offsets(app, zs, x):
    """How far the picture puts a shadow's left edge from `x`, in metres."""
    pixels = next_picture(app)
    across = np.array([np.linspace((x - 0.3, 0, z), (x + 0.3, 0, z), 601) for z in zs])
    return 0.6 * (colors_at(app, pixels, across)[..., 0].mean(axis=1) / 255 - 0.5)


def test_shadow_edges_stay_put_when_the_camera_creeps_or_turns_far_from_the_origin(app):
    """The map is coarse, so that a shift by part of a texel would move the edge by centimetres."""
    app.resize((640, 360))
    spawn_mesh((500, -0.1, 0), (400, 0.2, 400))
    spawn_mesh((505, 20, 0), (10, 0.1, 20))
    component_of(spawn_sun((0, -1, 0)), ShadowCaster).resolution = 128
    spawn_camera((500.2, 1.5, 0), (500, 0, 0.01), near=0.3)
    camera, start = component_of(app.camera), edge_offsets(app, [0], 500)
    for _ in range(12):
        camera.position.x += 0.001
        assert edge_offsets(app, [0], 500) == pytest.approx(start, abs=0.002)
    for _ in range(12):
        camera.position.z += 0.02
        camera.rotation = turned(3, (0.3, 1, 0.2)) * camera.rotation
        assert edge_offsets(app, [0], 500) == pytest.approx(start, abs=0.002)


def test_one_long_shadow_has_no_step_where_cascades_meet(app):
    app.resize((640, 360))
    spawn_camera((0, 0.5, 0), (0, 0, -2), far=30)
    spawn_floor(600)
    spawn_mesh((25, 60, -150), (50, 0.1, 320))
    component_of(
        spawn_sun((0, -1, 0)), ShadowCaster
    ).resolution = 256  # its blur then spans several pixels
    shade = next_picture(app)[115:, 280:360, 0] / 255
    blur = (shade * (1 - shade)).sum(axis=1)
    edge = shade.sum(axis=1)
    assert np.abs(np.diff(blur)).max() < 0.5 * np.ptp(blur)
    assert np.abs(np.diff(edge)).max() < 0.5
    app.settings.view = "cascades"
    assert len(np.unique(next_picture(app)[115:, 100], axis=0)) >= 3


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_the_same_scene_at_any_scale_has_the_same_shadows(app, scale):
    spawn_camera((0, 3 * scale, 8 * scale), (0, 0, 0), near=0.1 * scale, far=100 * scale)
    spawn_mesh((0, -0.1 * scale, 0), np.array([40, 0.2, 40]) * scale)
    spawn_mesh((0, 0.5 * scale, 0), scale)
    spawn_sun((1, -1, 0))
    along = np.array([(x, 0, 0) for x in (-0.7, 0.7, 1.42, 1.58)])
    assert red_at(app, along * scale).tolist() == [1, 0, 0, 1]


def test_a_caster_far_behind_the_camera_keeps_its_shadow(app):
    spawn_camera((0, 2, 5), (0, 0, 0), far=50)
    spawn_floor()
    spawn_mesh((0, 2000, 2000), 2)
    spawn_sun((0, -1, -1))
    assert red_at(app, [(0, 0, 0), (1.3, 0, 0)]).tolist() == [0, 1]
