"""Blended and transmissive meshes on real GL. The tests share one App, and so its programs."""

import itertools

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Camera,
    LightComponent,
    Material,
    Mesh,
    Settings,
    ShadowCaster,
    TextureMap,
    Transform,
)
from engine.maths.color import to_working_space
from frame_helpers import colors_at
from scene_helpers import spawn_camera, spawn_light, turned

RED, GREEN, BLUE, WHITE, BLACK = *np.eye(3).tolist(), (1, 1, 1), (0, 0, 0)
UPRIGHT = turned(90, (1, 0, 0))
SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]
SIDE, MIDDLE = 48, (24, 24)
SETTINGS = {"ambient": BLACK, "background": BLACK, "fog_color": BLACK, "fog_density": 0}


@pytest.fixture(scope="module")
def shared(real_gl):
    with App((SIDE, SIDE), headless=True, settings=Settings(bloom=0, bounce=False)) as app:
        yield app


@pytest.fixture
def app(shared):
    for name, value in (SETTINGS | {"msaa": 4, "pipeline": "hdr", "quality": "high"}).items():
        setattr(shared.settings, name, value)
    start_again()
    return shared


def start_again():
    esper.clear_database()
    spawn_camera((0, 0, 4), (0, 0, 0))


def light_of(app):
    app.step()
    return app.capture("color")


def flat(color, opacity=1, **fields):
    return Material("unlit", color, opacity=opacity, **fields)


def glass(color=WHITE, **fields):
    """Glass that reflects nothing, so that what it lets through is known exactly."""
    return Material(
        "pbr", color, **{"transmission": 1, "roughness": 0} | fields, specular_strength=0
    )


def pane(app, material, z=0, x=0, scale=2, turn=0):
    place = {"position": (x, 0, z), "rotation": turned(turn) * UPRIGHT, "scale": scale}
    return app.spawn("plane", material, **place)


def over(*layers):
    """Return the blend of colours and alphas that are listed from the back."""
    light = np.zeros(3)
    for color, alpha in layers:
        light += (np.array(color) - light) * alpha
    return light


@pytest.mark.parametrize("msaa", [0, 4])
def test_crossing_panes_change_places_where_they_cross(app, msaa):
    app.settings.msaa = msaa
    pane(app, flat(RED, 0.6), turn=40)
    pane(app, flat(BLUE, 0.6), turn=-40)
    light = light_of(app)
    assert light[24, 19] == pytest.approx(over((BLUE, 0.6), (RED, 0.6)), abs=0.003)
    assert light[24, 28] == pytest.approx(over((RED, 0.6), (BLUE, 0.6)), abs=0.003)


def test_nested_shapes_look_the_same_in_any_order_of_spawning(app):
    shells, pictures = [(RED, 3), (GREEN, 2), (BLUE, 1)], []
    for order in itertools.permutations(shells):
        start_again()
        for color, scale in order:
            app.spawn("sphere", flat(color, 0.4, double_sided=True), scale=scale)
        pictures.append(light_of(app))
    assert not np.ptp(pictures, axis=0).any()
    expected = over(*[(color, 0.4) for color in (RED, GREEN, BLUE, BLUE, GREEN, RED)])
    assert np.abs(pictures[0][21:27, 21:27] - expected).max() < 0.003


def test_where_a_sheets_centre_lies_changes_no_pixel_even_on_smoothed_edges(app):
    pictures = []
    for x in (-40, 40):
        start_again()
        app.spawn("cube", flat(RED, 0.8), position=(0, 0, -1), rotation=turned(30, (0, 0, 1)))
        sheet = {"position": (x, 0, 0.5 - 0.1 * x), "scale": 200}
        app.spawn("plane", flat(BLUE, 0.8), rotation=turned(5.71) * UPRIGHT, **sheet)
        pictures.append(light_of(app))
    assert np.abs(pictures[0] - pictures[1]).max() < 0.003
    assert len(np.unique(pictures[0][..., 0].round(3))) > 3  # the edges have shades between


def test_a_meshs_own_layers_blend_from_the_back_in_every_frame(app):
    colors = [np.eye(3)[index % 3] for index in range(12)]
    points = [(x, y, -0.1 * index) for index in range(12) for x, y in SQUARE]
    app.spawn(Mesh(points, colors=np.repeat(colors, 6, axis=0)), flat(WHITE, 0.2))
    for _ in range(4):  # the later ones peel only as many layers as the earlier ones found
        expected = over(*[(color, 0.2) for color in colors[::-1]])
        assert light_of(app)[MIDDLE] == pytest.approx(expected, abs=0.004)


def two_stacks(layers, order):
    """Return a mesh with one square at x = -20, and a stack of them at the origin."""
    squares = [[(x, y, 0.1 * index - 1) for x, y in SQUARE] for index in order]
    points = [(x - 20, y, 0) for x, y in SQUARE], *squares
    colors = [WHITE, *(layers[index][0] for index in order)]
    return Mesh(np.reshape(points, (-1, 3)), colors=np.repeat(colors, 6, axis=0))


@pytest.mark.parametrize("order", [range(12), range(11, -1, -1)])
def test_the_first_frame_after_a_cut_to_a_deep_stack_is_exact(app, order):
    layers = [(np.eye(3)[index % 3], 0.2) for index in range(12)]
    app.spawn(two_stacks(layers, order), flat(WHITE, 0.2))
    camera = app.get(app.camera, Transform)
    camera.position = -20, 0, 4
    for _ in range(4):
        light_of(app)
    camera.position = 0, 0, 4
    assert light_of(app)[MIDDLE] == pytest.approx(over(*layers), abs=0.004)


@pytest.mark.parametrize("order", [range(12), range(11, -1, -1)])
def test_layers_that_appear_with_no_warning_are_blended_in_no_order_of_drawing(app, order):
    layers = [(np.eye(3)[index // 4], 0.2) for index in range(12)]
    app.spawn(two_stacks(layers, order), flat(WHITE, 0.2))
    app.get(app.camera, Transform).position = -2.4, 0, 4
    lens = app.get(app.camera, Camera)
    lens.fov = 10
    for _ in range(4):
        assert not light_of(app).any()
    lens.fov = 90
    assert light_of(app)[24, 37] == pytest.approx(over(*layers), abs=0.012)


def test_layers_past_the_last_that_is_peeled_still_count(app):
    layers = [(np.eye(3)[index // 10], 0.08) for index in range(30)]
    for index in np.random.default_rng(0).permutation(30):
        pane(app, flat(*layers[index]), z=0.03 * index)
    assert light_of(app)[MIDDLE] == pytest.approx(over(*layers), abs=0.005)


def stack(app, materials, depths, shifts):
    """Spawn panes that look the same wherever `shifts` put their centres, and return the light."""
    start_again()
    for material, z, x in zip(materials, depths, shifts, strict=True):
        pane(app, material, z=z - 0.2 * x, x=x, scale=60, turn=np.degrees(np.arctan(0.2)))
    return light_of(app)


@pytest.mark.parametrize(
    ("depths", "opacity", "quality"),
    [
        (np.linspace(-3, 0, 100), 0.06, "high"),
        (np.r_[-9, np.linspace(-3.2, -3, 23), np.linspace(0, 1, 16)], 0.06, "high"),
        (np.linspace(-3, 0, 40), 0.15, "low"),
    ],
)
def test_a_deep_stack_is_nearly_exact_wherever_its_centres_lie(app, depths, opacity, quality):
    app.settings.quality = quality
    layers = [(np.eye(3)[index // 7 % 3], opacity) for index in range(len(depths))]
    materials, shifts = [flat(*it) for it in layers], np.linspace(-15, 15, len(depths))
    first, second = (stack(app, materials, depths, it) for it in (shifts, -shifts))
    assert np.abs(first - second).max() < 0.005
    assert np.abs(first - over(*layers)).max() < 0.012


def test_a_deep_stack_passes_exactly_its_share_and_an_opaque_edge_cuts_it_cleanly(app):
    for index in range(40):
        pane(app, flat(RED, 0.05), z=-0.05 * index, scale=9)
    pane(app, flat(GREEN), z=-3, scale=9)
    slab = {"rotation": turned(30, (0, 0, 1)), "scale": (2, 2, 0.01)}
    app.spawn("cube", flat(GREEN), position=(0, 0, -1.22), **slab)
    light = light_of(app)
    assert light[[2, 24], [2, 24], 1] == pytest.approx([0.95**40, 0.95**25], rel=0.02)
    assert np.abs(light.sum(axis=2) - 1).max() < 0.02


def test_every_pane_of_a_deep_stack_of_glass_tints_what_is_behind(app):
    tints = [(1, 0.98, 0.95)] * 20 + [(0.96, 0.99, 0.99)] * 10
    materials = [flat(WHITE), *map(glass, tints)]
    expected = to_working_space(tints, linear=True).prod(axis=0)
    for shifts in (np.linspace(-15, 15, 31), np.linspace(15, -15, 31)):
        light = stack(app, materials, np.linspace(-3, 0, 31), shifts)
        assert light[MIDDLE] == pytest.approx(expected, rel=0.03)


def test_panes_in_one_plane_do_not_fight_or_follow_the_order_of_spawning(app):
    pictures = []
    for colors in ((RED, BLUE), (BLUE, RED)):
        start_again()
        for color in colors:
            pane(app, flat(color, 0.5), turn=30)
        pictures.append(light_of(app)[20:28, 20:28].reshape(-1, 3))
    assert np.ptp(np.concatenate(pictures), axis=0).max() < 0.001


def painted(*colors, offset=(0, 0), **fields):
    image = TextureMap(np.uint8(255 * np.array([colors])), offset=offset, magnify="nearest")
    return flat(WHITE, 0.5, color_map=image, **fields)


def square(color):
    return Mesh([(x, y, 0) for x, y in SQUARE], colors=[color] * 6)


TWINS = {
    "map": lambda app, n: pane(app, painted((RED, BLUE)[n])),
    "offset": lambda app, n: pane(app, painted(RED, BLUE, offset=(n / 2, 0))),
    "mirror": lambda app, n: pane(app, painted(RED, BLUE), scale=(2 - 4 * n, 2, 2)),
    "mesh": lambda app, n: app.spawn(square((RED, BLUE)[n]), flat(WHITE, 0.5)),
    "factor": lambda app, n: pane(app, painted(RED, BLUE, uv_scale=(1 - 2 * n, 1))),
    "merged": lambda app, n: app.spawn("cube", painted((RED, BLUE)[n]), scale=2),
}


@pytest.mark.parametrize("difference", TWINS)
def test_twins_in_one_place_do_not_follow_the_order_of_spawning(app, difference):
    pictures = []
    for order in ((0, 1), (1, 0)):
        start_again()
        app.step()
        for index in range(32 * (difference == "merged")):
            app.spawn("cube", painted((index / 255, 0, 0)), position=(0, 0, 9))
        for index in order:
            TWINS[difference](app, index)
        pictures.append(light_of(app)[24, 18])
    assert sorted(pictures[0]) == pytest.approx([0, 0.25, 0.5], abs=0.003)
    assert pictures[0] == pytest.approx(pictures[1], abs=0.001)


def test_a_decal_stays_on_top_when_a_larger_mesh_of_its_material_comes_into_view(app):
    decal = painted(RED)
    pane(app, decal, scale=0.5, turn=30)
    pane(app, painted(GREEN), scale=1, turn=30)
    pane(app, painted(BLUE), turn=30)
    expected = over((BLUE, 0.5), (GREEN, 0.5), (RED, 0.5))
    assert light_of(app)[MIDDLE] == pytest.approx(expected, abs=0.003)
    pane(app, decal, x=3, z=-3, scale=4)
    assert light_of(app)[MIDDLE] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("scale", [2, 40])
def test_the_smaller_of_two_sheets_in_one_plane_is_on_top_wherever_their_centres_lie(app, scale):
    red, blue = (RED, 0.5), (BLUE, 0.5)
    for x in (-5, 5):
        start_again()
        turn = np.degrees(np.arctan(0.2))
        pane(app, flat(*red), scale=scale, turn=turn)
        pane(app, flat(*blue), x=x, z=-0.2 * x, scale=20, turn=turn)
        expected = over(blue, red) if scale < 20 else over(red, blue)
        assert light_of(app)[MIDDLE] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize(("quality", "msaa"), [("high", 4), ("low", 0)])
def test_a_decal_in_the_plane_of_an_opaque_wall_covers_it(app, alpha, quality, msaa):
    app.settings.quality, app.settings.msaa = quality, msaa
    for turn in (0, 13, 37, 55):
        start_again()
        pane(app, flat(RED, alpha, alpha_mode="blend"), scale=4, turn=turn)
        pane(app, flat(GREEN), scale=31, turn=turn)
        decal = light_of(app)[18:30, 20:28]
        assert np.abs(decal - over((GREEN, 1), (RED, alpha))).max() < 0.003


def test_a_pane_just_behind_an_opaque_wall_is_hidden(app):
    pane(app, flat(RED, alpha_mode="blend"), z=-0.001, scale=4, turn=37)
    pane(app, flat(GREEN), scale=31, turn=37)
    assert light_of(app)[18:30, 20:28, 0].max() < 0.003


def test_texels_of_alpha_1_in_one_plane_do_not_follow_the_order_of_spawning(app):
    pictures = []
    for colors in ((RED, BLUE), (BLUE, RED)):
        start_again()
        app.step()
        for color in colors:
            pane(app, flat(color, alpha_mode="blend"))
        pictures.append(light_of(app)[MIDDLE])
    assert sorted(pictures[0]) == pytest.approx([0, 0, 1], abs=0.003)
    assert pictures[0] == pytest.approx(pictures[1], abs=0.001)


def test_texels_of_alpha_1_are_in_the_depth_buffer(app, tmp_path):
    (file := tmp_path / "depth.glsl").write_text(
        "vec3 effect(vec2 uv) { return vec3(scene_depth(uv)); }"
    )
    texels = Image.fromarray(np.uint8([[(255, 0, 0, 255), (255, 0, 0, 200)]]))
    pane(app, flat(WHITE, alpha_mode="blend", color_map=TextureMap(texels, magnify="nearest")))
    effect = app.add_post_effect(file)
    depths = light_of(app)[24, [19, 28], 0]
    effect.remove()
    assert depths == pytest.approx([4, 500], rel=0.01)
    assert app.stats.meshes_visible == 1


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_far_signs_hide_their_wall_and_are_picked_with_things_close_by(app, opacity):
    normal = np.array([np.sin(np.radians(20)), 0, np.cos(np.radians(20))])
    turn = {"rotation": turned(20) * UPRIGHT, "scale": 200}
    sign = app.spawn("plane", flat(RED, opacity), position=(0, 0, -450) + 0.01 * normal, **turn)
    app.spawn("plane", flat(GREEN), position=(0, 0, -450), **turn)
    app.spawn("cube", flat(BLUE), position=(0.1, 0.1, 3.7), scale=0.03)
    light = light_of(app)
    assert np.abs(light[18:30, 18:30] - over((GREEN, 1), (RED, opacity))).max() < 0.003
    assert (app.capture("entities")[18:30, 18:30] == sign).all()
    assert light[10, 38] == pytest.approx(BLUE)


def test_a_sheet_that_crosses_both_depth_ranges_is_blended_once(app):
    esper.component_for_entity(app.camera, Camera).fov = 5
    for y, material in ((-2, flat(BLUE, 0.5)), (-2.5, flat(GREEN))):
        app.spawn("plane", material, position=(0, y, 0), scale=900)
    assert np.abs(light_of(app)[30:] - over((GREEN, 1), (BLUE, 0.5))).max() < 0.003


@pytest.mark.parametrize(("pipeline", "quality"), [("hdr", "high"), ("classic", "low")])
def test_glass_tints_glass_and_what_is_blended_behind_it_but_not_in_front(app, pipeline, quality):
    app.settings.pipeline, app.settings.quality = pipeline, quality
    amber, sea = (1, 0.8, 0.4), (0.5, 1, 0.9)
    pane(app, flat(BLUE, 0.25), z=1)
    pane(app, glass(amber), z=0.5)
    pane(app, flat(RED, 0.5), z=0)
    pane(app, glass(sea), z=-0.5)
    pane(app, flat(WHITE), z=-1)
    amber, sea = to_working_space([amber, sea], linear=pipeline == "hdr")
    expected = over((amber * over((sea, 1), (RED, 0.5)), 1), (BLUE, 0.25))
    assert light_of(app)[MIDDLE] == pytest.approx(expected, abs=0.005)


def test_a_volume_bends_by_snells_law_and_absorbs_by_beers(app):
    esper.component_for_entity(app.camera, Camera).height = 2
    pane(app, flat(WHITE), z=-3, x=5, scale=10)  # its edge is down the middle of the view
    slab = glass(thickness=0.5, ior=1.8, attenuation_color=(1, 0.8, 0.6), attenuation_distance=0.5)
    app.spawn("cube", slab, rotation=turned(45), scale=(4, 4, 2))
    row = light_of(app)[24]
    shift = np.sin(np.radians(45) - np.arcsin(np.sin(np.radians(45)) / 1.8))  # after 1 m
    assert row[24:, 0].sum() == pytest.approx(SIDE / 2 * (1 - shift), abs=0.3)
    assert row[-2] == pytest.approx(to_working_space((1, 0.8, 0.6), linear=True) ** 2, abs=0.005)


def test_rough_glass_blurs_what_is_behind_it_and_nothing_in_front(app):
    pane(app, flat(GREEN), z=-1, x=5, scale=10)
    pane(app, flat(RED), z=1, x=-0.8, scale=0.5)
    pane(app, frosted := glass(), scale=4)
    widths = []
    for frosted.roughness in (0, 0.5, 0.9):
        row = light_of(app)[24]
        widths.append(np.count_nonzero((row[:, 1] > 0.05) & (row[:, 1] < 0.95)))
        assert row[18:, 0].max() < 0.001
    assert widths[0] == 0 < widths[1] < widths[2]


def test_plain_glass_reflects_a_little_and_passes_the_rest(app):
    pane(app, flat(WHITE), z=-1)
    pane(app, Material(transmission=1, roughness=0))
    assert light_of(app)[MIDDLE] == pytest.approx([0.96] * 3, abs=0.005)


def lit_floor(app, kind):
    """Light a matt floor from 6 m up, and return a function from points to what is left there."""
    esper.clear_database()
    spawn_camera((0, 0.9, 0.01), (0, 0, 0), fov=120)
    app.spawn("plane", Material("phong", specular=BLACK), scale=10, shadow=False)
    pane(app, flat(BLACK, 0.5), x=50)  # so that the same program draws the floor throughout
    lamp = spawn_light(kind, (0, 6, 0), (0, 0, 0.01), outer_angle=40, inner_angle=35)
    esper.add_component(lamp, ShadowCaster(resolution=256))
    bare = light_of(app).clip(min=1e-6)
    return lambda *points: colors_at(app, light_of(app) / bare, points)


@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_a_shadow_deepens_with_opacity_and_light_at_agrees(app, kind):
    left_at = lit_floor(app, kind)
    bare = app.light_at((0, 0, 0)).level
    app.spawn(
        "cube", veil := flat(BLACK, alpha_mode="blend"), position=(0, 2, 0), scale=(2, 0.1, 2)
    )
    for veil.opacity in (0, 0.2, 0.55, 0.9, 1):
        assert left_at((0, 0, 0))[0] == pytest.approx([1 - veil.opacity] * 3, abs=0.012)
        assert app.light_at((0, 0, 0)).level / bare == pytest.approx(1 - veil.opacity)


@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_stained_glass_colours_the_floor_but_only_from_above_it(app, kind):
    left_at = lit_floor(app, kind)
    texels = TextureMap(np.uint8([[(255, 255, 0), (0, 255, 255)]]), magnify="nearest")
    app.spawn("plane", glass(color_map=texels), position=(0, 2, 0), scale=4)
    app.spawn("plane", flat(BLACK, 0.9), position=(0, -1, 0), scale=4)
    points = (-1, 0, 0), (1, 0, 0)
    assert left_at(*points) == pytest.approx(np.array([(1, 1, 0), (0, 1, 1)]), abs=0.01)
    second = app.spawn("plane", flat(GREEN, 0.5), position=(0, 1, 0), scale=4)
    # A third pane counts unless something opaque hides it.
    app.spawn("plane", Material("phong"), position=(0, -0.1, 0), scale=10)
    assert left_at(*points) == pytest.approx(np.array([(0, 0.5, 0)] * 2), abs=0.01)
    esper.delete_entity(second)
    assert left_at(*points)[0] == pytest.approx([1, 1, 0], abs=0.01)


def test_a_lanterns_glass_tints_its_light_once(app):
    left_at = lit_floor(app, "point")
    app.spawn("cube", glass((1, 0.7, 0.4)), position=(0, 6, 0))
    expected = to_working_space((1, 0.7, 0.4), linear=True)
    assert left_at((0, 0, 0))[0] == pytest.approx(expected, abs=0.01)


def test_a_clear_balls_shadow_lacks_what_it_reflects_and_light_at_agrees(app):
    left_at = lit_floor(app, "directional")
    app.spawn("sphere", Material(transmission=1), position=(0, 2.5, 0), scale=2)
    points = (0, 0, 0), (0.9, 0, 0)
    middle, rim = left_at(*points)[:, 0]
    assert (middle, rim < 0.93) == (pytest.approx(0.96, abs=0.01), True)
    assert [app.light_at(it).level for it in points] == pytest.approx([middle, rim], abs=0.03)


def beam(app):
    app.settings.fog_density = 0.05
    lamp = LightComponent("spot", intensity=20, scatter=0.5, inner_angle=20, outer_angle=25)
    app.spawn(lamp, position=(0, 5, -2), look_at=(0, -4, -2.01))
    return light_of(app)


def test_a_pane_dims_the_beam_behind_it_and_not_the_beam_in_front(app):
    bare = beam(app)[MIDDLE]
    for z, share in ((2, 0.3), (-6, 1)):
        veil = pane(app, flat(BLACK, 0.7), z=z)
        assert light_of(app)[MIDDLE] / bare == pytest.approx([share] * 3, abs=0.03)
        esper.delete_entity(veil)


def test_a_beam_takes_the_colour_of_each_pane_as_it_passes(app):
    bare = beam(app)
    for y, color in ((1.5, (1, 1, 0)), (-1.5, (0, 1, 1))):
        app.spawn("plane", glass(color), position=(0, y, -2), scale=(8, 1, 8))
    shares = light_of(app)[[2, 24, 45], 24] / bare[[2, 24, 45], 24]
    assert shares[1] == pytest.approx([1, 1, 0], abs=0.03)
    assert shares[2, 0] < 0.03 < shares[2, 1]
