import esper
import numpy as np
import pytest
from PIL import Image

from engine import Flashlight, LightComponent, Material, Mesh, MeshRef, ShadowCaster, Transform
from engine.gpu import enums, targets
from engine.gpu.textures import Format
from staging import camera, floor, light, part, picture, red_at, sun, thing, turned

ORIGIN = (0, 0, 0)
KINDS = ("directional", "point", "spot")
WIDE = {"inner_angle": 40, "outer_angle": 45}


@pytest.fixture(params=["high", "low"])
def app(request, open_app):
    return open_app(view="shadow", quality=request.param)


@pytest.mark.parametrize("kind", KINDS)
def test_a_light_that_points_straight_down_shades_under_a_cube(app, kind):
    camera((0, 1, 5), ORIGIN)
    floor()
    thing((0, 2, 0))
    light(kind, (0, 6, 0), ORIGIN, **WIDE)
    assert red_at(app, [ORIGIN, (1.5, 0, 0)]).tolist() == [0, 1]
    app.settings.shadow_cache = False
    assert np.array_equal(picture(app), picture(app))


@pytest.mark.parametrize(("cone", "off_axis"), [(30, 25), (56, 52), (90, 80)])
def test_a_spot_shades_right_to_the_rim_of_its_cone(app, cone, off_axis):
    app.settings.view = "lit"
    x = 2 * np.tan(np.radians(off_axis))
    camera((x, 3, 3), (x, 0, 0))
    floor()
    light("spot", (0, 2, 0), ORIGIN, inner_angle=cone, outer_angle=cone)
    assert red_at(app, (x, 0, 0)) == pytest.approx(np.cos(np.radians(off_axis)), abs=0.01)
    thing((x / 2, 1, 0), 0.2)
    assert red_at(app, (x, 0, 0)) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mesh", ["plane", "sphere", "capsule", "cylinder", "cone"])
def test_a_convex_shape_under_grazing_light_does_not_shade_itself(app, kind, mesh):
    app.settings.view = "lit"
    camera((0, 2, 3), ORIGIN)
    thing(scale=(2, 1.5, 2), mesh=mesh)
    source = light(kind, (-8, 0.6, 1), ORIGIN, **WIDE)
    shadowed = picture(app)
    esper.remove_component(source, ShadowCaster)
    assert shadowed.max() > 15
    assert np.abs(shadowed - picture(app)).max() <= 2


def test_a_coarse_smooth_mesh_has_no_steps_at_its_terminator(app):
    app.settings.view = "lit"
    turn = np.arange(10) * np.pi / 5
    normals = np.tile(np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)]), (2, 1))
    sides = [(i, i + 10, (i + 1) % 10, (i + 1) % 10, i + 10, (i + 1) % 10 + 10) for i in range(10)]
    prism = Mesh(normals + np.repeat([(0, -1, 0), (0, 1, 0)], 10, axis=0), np.ravel(sides), normals)
    camera((0, 0, 4), ORIGIN)
    shape, source = thing(mesh=prism), sun((1, 0, 0))
    for degrees in range(0, 36, 6):
        part(shape).rotation = turned(degrees)
        esper.add_component(source, ShadowCaster())
        shadowed = picture(app)
        esper.remove_component(source, ShadowCaster)
        assert np.abs(shadowed - picture(app)).max() <= 4


@pytest.mark.parametrize("kind", KINDS)
def test_a_thin_wall_is_dark_right_to_its_base(app, kind):
    camera((0, 0.6, 0.8), ORIGIN)
    floor()
    thing((0, 1, -0.025), (3, 2, 0.05))
    light(kind, (1, 3, -4), ORIGIN, **WIDE)
    assert red_at(app, np.linspace((-0.5, 0, 0.004), (0.5, 0, 0.004), 50)).max() == 0


@pytest.mark.parametrize("looking", [(1, 1, 1), (-1, -1, -1), (1, -1, -1), (-1, 1, 1)])
def test_a_lamp_in_an_empty_room_shows_no_seams(app, looking):
    camera((0.2, 0.1, 0), looking, fov=110)
    for wall in np.vstack([np.eye(3), -np.eye(3)]):
        thing(3.1 * wall, 6.4 - 6.2 * np.abs(wall))
    light("point", (0.7, -0.4, 0.3))
    assert picture(app).min() >= 250


def test_a_shadow_crosses_the_faces_of_a_lamp_unbroken(app):
    camera((0, 1.2, 8), ORIGIN)
    floor()
    thing((0, 1, 0), (20, 0.05, 0.3))
    light("point", (0, 2, 0))
    assert red_at(app, np.linspace((-6, 0, 0), (6, 0, 0), 300)).max() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_shaded_outside_a_map_or_past_its_casters(app, kind):
    camera((0, 30, 60), ORIGIN)
    esper.remove_component(floor(400), ShadowCaster)
    thing((0, 19, 0), 0.1)
    light(kind, (0, 20, 0), ORIGIN, **WIDE)
    around = [(x, 0, z) for x in (-40, -9, 9, 40) for z in (-100, -9, 9)]
    assert red_at(app, around).min() == 1


def test_a_lamps_own_mesh_does_not_block_it_but_blocks_others(app):
    camera((0, 1, 6), ORIGIN)
    floor()
    esper.add_component(light("point", (0, 2, 0)), MeshRef("cube"))
    assert red_at(app, ORIGIN) == 1
    sun((0, -1, 0))
    assert red_at(app, ORIGIN) == 0


@pytest.mark.parametrize("scale", [3, -3])
def test_a_lamp_inside_a_box_stays_inside(app, scale):
    camera((0, 1, 6), ORIGIN)
    floor()
    thing((0, 3, 0), scale)
    light("point", (0, 3, 0))
    assert red_at(app, [ORIGIN, (3, 0, 0)]).max() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_plane_blocks_light_from_behind_too(app, kind):
    camera((0, 1, 6), ORIGIN)
    floor()
    thing((0, 2, 0), mesh="plane", rotation=turned(180, (1, 0, 0)))
    light(kind, (0, 5, 0), ORIGIN)
    assert red_at(app, ORIGIN) == 0


@pytest.mark.parametrize("count", [33, 36])
def test_every_one_of_many_small_meshes_is_drawn_and_casts(app, count):
    camera((0, 3, 9), ORIGIN)
    floor()
    feet = np.linspace((-7, 0, 0), (7, 0, 0), count)
    for x, _, _ in feet:
        thing((x, 2, 0), (0.3, 0.3, 1), color=(0.2, 0, 0))
    sun((0, -1, 0), ambient=1)
    assert red_at(app, feet).max() < 0.1
    app.settings.view = "lit"
    assert red_at(app, feet + np.array([0, 2, 0.5])) == pytest.approx(0.2, abs=0.01)


def test_only_a_shadow_caster_blocks_light(app):
    camera((0, 1, 6), ORIGIN)
    floor()
    esper.remove_component(thing((0, 2, 0)), ShadowCaster)
    sun((0, -1, 0))
    assert red_at(app, ORIGIN) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_half_transparent_quad_casts_half_a_shadow(app, kind):
    camera((0, 1, 5), ORIGIN)
    floor()
    mask = Image.new("RGBA", (32, 32), "white")
    mask.paste((255, 255, 255, 100), (16, 0, 32, 32))
    quad = thing((0, 2, 0), 2, "plane", color_map=mask, alpha_mode="mask")
    light(kind, (0, 8, 0), ORIGIN, **WIDE)
    under = [(-0.5, 0, 0), (0.5, 0, 0)]
    assert red_at(app, under).tolist() == [0, 1]
    part(quad, Material).alpha_cutoff = 0.3
    assert red_at(app, under).tolist() == [0, 0]


@pytest.mark.parametrize("msaa", [0, 4])
def test_the_camera_sees_through_a_cut_out(open_app, msaa):
    app = open_app(msaa=msaa)
    camera((0, 5, 0), ORIGIN)
    mask = Image.new("RGBA", (32, 32))
    mask.paste("white", (0, 0, 16, 32))
    thing(scale=4, mesh="plane", shading="unlit", color_map=mask, alpha_mode="mask")
    assert red_at(app, [(-1, 0, 0), (1, 0, 0)]).tolist() == [1, 0]


def test_the_default_flashlight_shows_its_shadows_and_one_at_the_eye_hides_them(app):
    camera((0, 0, 3), ORIGIN)
    thing(scale=0.5)
    thing((0, 0, -4), (20, 20, 0.1))
    torch = light("spot", ORIGIN, **WIDE)
    esper.add_component(torch, Flashlight())
    middle = np.s_[60:120, 130:190, 0]
    assert (picture(app)[middle] < 128).sum() > 300
    part(torch, Flashlight).offset = ORIGIN
    assert (picture(app)[middle] < 128).sum() < 30


def test_the_flashlight_is_where_the_camera_looks_in_the_frame_that_it_turns(open_app):
    app = open_app()
    camera(ORIGIN, (0, 0, -1))
    thing((8, 0, 0), (0.1, 20, 20))
    esper.add_component(light("spot", ORIGIN), Flashlight())
    assert picture(app).max() == 0
    part(app.camera).look_at((1, 0, 0))
    first = picture(app)
    assert first[90, 160, 0] > 250
    assert np.array_equal(first, picture(app))


class TestOverrides:
    @pytest.fixture
    def app(self, either_driver, open_app):
        app = open_app(view="shadow")
        camera((1, 2.5, 2.5), (1, 0, 0))
        floor(8)
        thing((0, 0.5, 0), rotation=turned(10))
        self.caster = part(sun((1, -0.6, 0.1)), ShadowCaster)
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
            levels = picture(app)[..., 0]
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
    camera((0, 4 * across, 0), ORIGIN)
    floor(60)
    sun((0, -1, 0), color=(0, 0, 1))
    grid = 4 * (np.arange(across) - across / 2 + 0.5)
    feet = np.array([(x, 0, z) for x in grid for z in grid])
    for x, _, z in feet.tolist():
        light(kind, (x - 0.8, 1.2, z), (x, 0, z), color=(1, 0, 0), range=2.6, **WIDE)
        thing((x - 0.6, 0.9, z), 0.1)
    assert red_at(app, feet).max() == 0
    assert red_at(app, feet + np.array([0, 0, 0.7])).min() > 0.4
    assert app.stats.lights_shadowed == across**2 + 1


def test_a_moved_transform_on_a_light_moves_its_shadow(app):
    camera((0, 1, 6), ORIGIN)
    floor()
    thing((0, 2, 0), 0.5)
    lamp = light("point", (0, 4, 0))
    assert red_at(app, [ORIGIN, (2, 0, 0)]).tolist() == [0, 1]
    part(lamp, Transform).position.x = -2
    assert red_at(app, [ORIGIN, (2, 0, 0)]).tolist() == [1, 0]
    part(lamp, LightComponent).enabled = False
    assert red_at(app, (2, 0, 0)) == 1


def test_low_quality_filters_with_one_tap_unless_pcf_is_asked_for(open_app):
    app = open_app(view="shadow", quality="low")
    camera((0, 3, 0.01), (0, 0, 0))
    floor(4)
    thing((0, 1, 0), 0.6, rotation=turned(30))
    caster = part(sun((1, -1, 0)), ShadowCaster)
    caster.resolution = 64

    def penumbra():
        levels = picture(app)[..., 0]
        return np.count_nonzero((levels > 0) & (levels < 255))

    one_tap = penumbra()
    caster.filter = "pcf"
    assert 0 < one_tap < 0.7 * penumbra()


def test_ground_beyond_the_last_caster_is_lit_where_depth_is_stored_as_floats(app, monkeypatch):
    depth_32f = Format(0x8CAC, enums.DEPTH_COMPONENT, enums.FLOAT, 4)
    monkeypatch.setattr(targets, "DEPTH", depth_32f)
    camera((0, 6, 6), ORIGIN)
    esper.remove_component(floor(), ShadowCaster)
    for x in (-2, 2):
        thing((x, 2, 0))
    sun((0, -1, 0))
    assert red_at(app, [(2, 0, 0), ORIGIN]).tolist() == [0, 1]
