import esper
import numpy as np
import pytest
from PIL import Image

from engine import Flashlight, LightComponent, Material, Mesh, MeshRef, ShadowCaster, Transform
from engine.gpu import enums, targets
from engine.gpu.textures import Format
from frame_helpers import next_picture, red_at
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
    turned,
)

ORIGIN = (0, 0, 0)
KINDS = ("directional", "point", "spot")
WIDE = {"inner_angle": 40, "outer_angle": 45}


@pytest.fixture(params=["high", "low"])
def app(request, open_app):
    return open_app(view="shadow", quality=request.param)


@pytest.mark.parametrize("kind", KINDS)
def test_a_light_that_points_straight_down_shades_under_a_cube(app, kind):
    spawn_camera((0, 1, 5), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 2, 0))
    spawn_light(kind, (0, 6, 0), ORIGIN, **WIDE)
    assert red_at(app, [ORIGIN, (1.5, 0, 0)]).tolist() == [0, 1]
    app.settings.shadow_cache = False
    assert np.array_equal(next_picture(app), next_picture(app))


@pytest.mark.parametrize(("cone", "off_axis"), [(30, 25), (56, 52), (90, 80)])
def test_a_spot_shades_right_to_the_rim_of_its_cone(app, cone, off_axis):
    app.settings.view = "lit"
    x = 2 * np.tan(np.radians(off_axis))
    spawn_camera((x, 3, 3), (x, 0, 0))
    spawn_floor()
    spawn_light("spot", (0, 2, 0), ORIGIN, inner_angle=cone, outer_angle=cone)
    assert red_at(app, (x, 0, 0)) == pytest.approx(np.cos(np.radians(off_axis)), abs=0.01)
    spawn_mesh((x / 2, 1, 0), 0.2)
    assert red_at(app, (x, 0, 0)) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mesh", ["plane", "sphere", "capsule", "cylinder", "cone"])
def test_a_convex_shape_under_grazing_light_does_not_shade_itself(app, kind, mesh):
    app.settings.view = "lit"
    spawn_camera((0, 2, 3), ORIGIN)
    spawn_mesh(scale=(2, 1.5, 2), mesh=mesh)
    source = spawn_light(kind, (-8, 0.6, 1), ORIGIN, **WIDE)
    shadowed = next_picture(app)
    esper.remove_component(source, ShadowCaster)
    assert shadowed.max() > 15
    assert np.abs(shadowed - next_picture(app)).max() <= 2


def test_a_coarse_smooth_mesh_has_no_steps_at_its_terminator(app):
    app.settings.view = "lit"
    turn = np.arange(10) * np.pi / 5
    normals = np.tile(np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)]), (2, 1))
    sides = [(i, i + 10, (i + 1) % 10, (i + 1) % 10, i + 10, (i + 1) % 10 + 10) for i in range(10)]
    prism = Mesh(normals + np.repeat([(0, -1, 0), (0, 1, 0)], 10, axis=0), np.ravel(sides), normals)
    spawn_camera((0, 0, 4), ORIGIN)
    shape, source = spawn_mesh(mesh=prism), spawn_sun((1, 0, 0))
    for degrees in range(0, 36, 6):
        component_of(shape).rotation = turned(degrees)
        esper.add_component(source, ShadowCaster())
        shadowed = next_picture(app)
        esper.remove_component(source, ShadowCaster)
        assert np.abs(shadowed - next_picture(app)).max() <= 4


@pytest.mark.parametrize("kind", KINDS)
def test_a_thin_wall_is_dark_right_to_its_base(app, kind):
    spawn_camera((0, 0.6, 0.8), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 1, -0.025), (3, 2, 0.05))
    spawn_light(kind, (1, 3, -4), ORIGIN, **WIDE)
    assert red_at(app, np.linspace((-0.5, 0, 0.004), (0.5, 0, 0.004), 50)).max() == 0


@pytest.mark.parametrize("looking", [(1, 1, 1), (-1, -1, -1), (1, -1, -1), (-1, 1, 1)])
def test_a_lamp_in_an_empty_room_shows_no_seams(app, looking):
    spawn_camera((0.2, 0.1, 0), looking, fov=110)
    for wall in np.vstack([np.eye(3), -np.eye(3)]):
        spawn_mesh(3.1 * wall, 6.4 - 6.2 * np.abs(wall))
    spawn_light("point", (0.7, -0.4, 0.3))
    assert next_picture(app).min() >= 250


def test_a_shadow_crosses_the_faces_of_a_lamp_unbroken(app):
    spawn_camera((0, 1.2, 8), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 1, 0), (20, 0.05, 0.3))
    spawn_light("point", (0, 2, 0))
    assert red_at(app, np.linspace((-6, 0, 0), (6, 0, 0), 300)).max() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_shaded_outside_a_map_or_past_its_casters(app, kind):
    spawn_camera((0, 30, 60), ORIGIN)
    esper.remove_component(spawn_floor(400), ShadowCaster)
    spawn_mesh((0, 19, 0), 0.1)
    spawn_light(kind, (0, 20, 0), ORIGIN, **WIDE)
    around = [(x, 0, z) for x in (-40, -9, 9, 40) for z in (-100, -9, 9)]
    assert red_at(app, around).min() == 1


def test_a_lamps_own_mesh_does_not_block_it_but_blocks_others(app):
    spawn_camera((0, 1, 6), ORIGIN)
    spawn_floor()
    esper.add_component(spawn_light("point", (0, 2, 0)), MeshRef("cube"))
    assert red_at(app, ORIGIN) == 1
    spawn_sun((0, -1, 0))
    assert red_at(app, ORIGIN) == 0


@pytest.mark.parametrize("scale", [3, -3])
def test_a_lamp_inside_a_box_stays_inside(app, scale):
    spawn_camera((0, 1, 6), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 3, 0), scale)
    spawn_light("point", (0, 3, 0))
    assert red_at(app, [ORIGIN, (3, 0, 0)]).max() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_plane_blocks_light_from_behind_too(app, kind):
    spawn_camera((0, 1, 6), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 2, 0), mesh="plane", rotation=turned(180, (1, 0, 0)))
    spawn_light(kind, (0, 5, 0), ORIGIN)
    assert red_at(app, ORIGIN) == 0


def test_every_instance_of_a_batch_is_drawn_and_casts(app):
    spawn_camera((0, 3, 9), ORIGIN)
    spawn_floor()
    feet = np.linspace((-7, 0, 0), (7, 0, 0), 33)
    for x, _, _ in feet:
        spawn_mesh((x, 2, 0), (0.3, 0.3, 1), color=(0.2, 0, 0))
    spawn_sun((0, -1, 0), ambient=1)
    assert red_at(app, feet).max() < 0.1
    app.settings.view = "lit"
    assert red_at(app, feet + np.array([0, 2, 0.5])) == pytest.approx(0.2, abs=0.01)


def test_only_a_shadow_caster_blocks_light(app):
    spawn_camera((0, 1, 6), ORIGIN)
    spawn_floor()
    esper.remove_component(spawn_mesh((0, 2, 0)), ShadowCaster)
    spawn_sun((0, -1, 0))
    assert red_at(app, ORIGIN) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_half_transparent_quad_casts_half_a_shadow(app, kind):
    spawn_camera((0, 1, 5), ORIGIN)
    spawn_floor()
    mask = Image.new("RGBA", (32, 32), "white")
    mask.paste((255, 255, 255, 100), (16, 0, 32, 32))
    quad = spawn_mesh((0, 2, 0), 2, "plane", color_map=mask, alpha_mode="mask")
    spawn_light(kind, (0, 8, 0), ORIGIN, **WIDE)
    under = [(-0.5, 0, 0), (0.5, 0, 0)]
    assert red_at(app, under).tolist() == [0, 1]
    component_of(quad, Material).alpha_cutoff = 0.3
    assert red_at(app, under).tolist() == [0, 0]


@pytest.mark.parametrize("msaa", [0, 4])
def test_the_camera_sees_through_a_cut_out(open_app, msaa):
    app = open_app(msaa=msaa)
    spawn_camera((0, 5, 0), ORIGIN)
    mask = Image.new("RGBA", (32, 32))
    mask.paste("white", (0, 0, 16, 32))
    spawn_mesh(scale=4, mesh="plane", shading="unlit", color_map=mask, alpha_mode="mask")
    assert red_at(app, [(-1, 0, 0), (1, 0, 0)]).tolist() == [1, 0]


def test_the_default_flashlight_shows_its_shadows_and_one_at_the_eye_hides_them(app):
    spawn_camera((0, 0, 3), ORIGIN)
    spawn_mesh(scale=0.5)
    spawn_mesh((0, 0, -4), (20, 20, 0.1))
    torch = spawn_light("spot", ORIGIN, **WIDE)
    esper.add_component(torch, Flashlight())
    middle = np.s_[60:120, 130:190, 0]
    assert (next_picture(app)[middle] < 128).sum() > 300
    component_of(torch, Flashlight).offset = ORIGIN
    assert (next_picture(app)[middle] < 128).sum() < 30


def test_the_flashlight_is_where_the_camera_looks_in_the_frame_that_it_turns(open_app):
    app = open_app()
    spawn_camera(ORIGIN, (0, 0, -1))
    spawn_mesh((8, 0, 0), (0.1, 20, 20))
    esper.add_component(spawn_light("spot", ORIGIN), Flashlight())
    assert next_picture(app).max() == 0
    component_of(app.camera).look_at((1, 0, 0))
    first = next_picture(app)
    assert first[90, 160, 0] > 250
    assert np.array_equal(first, next_picture(app))


class TestOverrides:
    @pytest.fixture
    def app(self, either_tuning, open_app):
        app = open_app(view="shadow")
        spawn_camera((1, 2.5, 2.5), (1, 0, 0))
        spawn_floor(8)
        spawn_mesh((0, 0.5, 0), rotation=turned(10))
        self.caster = component_of(spawn_sun((1, -0.6, 0.1)), ShadowCaster)
        return app

    def test_no_bias_gives_acne_and_the_classic_bias_cures_it(self, app):
        open_floor = np.linspace((1, 0, 1), (2.5, 0, 1.2), 100)
        self.caster.bias = 0
        assert red_at(app, open_floor).mean() < 0.8
        self.caster.bias = 0.05, 0.005
        assert red_at(app, open_floor).min() == 1

    def test_too_much_bias_detaches_a_shadow(self, app):
        assert red_at(app, (0.6, 0, 0.3)) == 0
        self.caster.bias = 0.3
        assert red_at(app, (0.6, 0, 0.3)) == 1

    def test_the_filter_and_the_resolution_set_the_width_of_an_edge(self, app):
        def greys():
            levels = next_picture(app)[..., 0]
            return ((levels > 0) & (levels < 255)).sum()

        fine = greys()
        self.caster.resolution, self.caster.filter = 128, "pcf"
        assert greys() > 4 * fine > 0
        self.caster.filter, self.caster.extent = "none", 10
        assert greys() == 0

    def test_a_small_extent_cuts_a_shadow_off(self, app):
        tip = (1.9, 0, 0.2)
        assert red_at(app, tip) == 0
        self.caster.extent = 1
        assert red_at(app, [(0.7, 0, 0.2), tip]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["spot", "point"])
def test_the_atlas_holds_64_spots_or_16_lamps_beside_the_sun(app, kind):
    app.resize((480, 480))
    app.settings.view = "lit"
    across = {"spot": 8, "point": 4}[kind]
    spawn_camera((0, 4 * across, 0), ORIGIN)
    spawn_floor(60)
    spawn_sun((0, -1, 0), color=(0, 0, 1))
    grid = 4 * (np.arange(across) - across / 2 + 0.5)
    feet = np.array([(x, 0, z) for x in grid for z in grid])
    for x, _, z in feet.tolist():
        spawn_light(kind, (x - 0.8, 1.2, z), (x, 0, z), color=(1, 0, 0), range=2.6, **WIDE)
        spawn_mesh((x - 0.6, 0.9, z), 0.1)
    assert red_at(app, feet).max() == 0
    assert red_at(app, feet + np.array([0, 0, 0.7])).min() > 0.4
    assert app.stats.lights_shadowed == across**2 + 1


def test_a_moved_transform_on_a_light_moves_its_shadow(app):
    spawn_camera((0, 1, 6), ORIGIN)
    spawn_floor()
    spawn_mesh((0, 2, 0), 0.5)
    lamp = spawn_light("point", (0, 4, 0))
    assert red_at(app, [ORIGIN, (2, 0, 0)]).tolist() == [0, 1]
    component_of(lamp, Transform).position.x = -2
    assert red_at(app, [ORIGIN, (2, 0, 0)]).tolist() == [1, 0]
    component_of(lamp, LightComponent).enabled = False
    assert red_at(app, (2, 0, 0)) == 1


def test_low_quality_filters_with_one_tap_unless_pcf_is_asked_for(open_app):
    app = open_app(view="shadow", quality="low")
    spawn_camera((0, 3, 0.01), (0, 0, 0))
    spawn_floor(4)
    spawn_mesh((0, 1, 0), 0.6, rotation=turned(30))
    caster = component_of(spawn_sun((1, -1, 0)), ShadowCaster)
    caster.resolution = 64

    def penumbra():
        levels = next_picture(app)[..., 0]
        return np.count_nonzero((levels > 0) & (levels < 255))

    one_tap = penumbra()
    caster.filter = "pcf"
    assert 0 < one_tap < 0.7 * penumbra()


def test_ground_beyond_the_last_caster_is_lit_where_depth_is_stored_as_floats(app, monkeypatch):
    depth_32f = Format(0x8CAC, enums.DEPTH_COMPONENT, enums.FLOAT, 4)
    monkeypatch.setattr(targets, "DEPTH", depth_32f)
    spawn_camera((0, 6, 6), ORIGIN)
    esper.remove_component(spawn_floor(), ShadowCaster)
    for x in (-2, 2):
        spawn_mesh((x, 2, 0))
    spawn_sun((0, -1, 0))
    assert red_at(app, [(2, 0, 0), ORIGIN]).tolist() == [0, 1]
