"""Particles, sprites and labels on real GL. The tests share one App, and so its programs."""

import itertools

import esper
import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Camera,
    Label,
    LightComponent,
    Material,
    Particles,
    Settings,
    ShadowCaster,
    Sprite,
    Transform,
    turned,
)

RED, GREEN, BLUE, WHITE, BLACK = *map(tuple, np.eye(3)), (1, 1, 1), (0, 0, 0)
SIDE, MIDDLE = 48, (24, 24)
SQUARE = Image.new("RGB", (2, 2), "white")
SETTINGS = {"ambient": BLACK, "background": BLACK, "fog_color": BLACK, "fog_density": 0, "msaa": 4}


@pytest.fixture(scope="module")
def shared(real_gl):
    with App((SIDE, SIDE), headless=True, settings=Settings(bloom=0)) as app:
        yield app


@pytest.fixture
def app(shared):
    for name, value in (SETTINGS | {"pipeline": "hdr", "quality": "high"}).items():
        setattr(shared.settings, name, value)
    start_again(shared)
    return shared


def start_again(app):
    """At z = 0, a metre is 6 pixels."""
    esper.clear_database()
    app.spawn(Camera(fov=90), position=(0, 0, 4))


def light_of(app, dt=0):
    app.step(dt)
    return app.capture("color")


def blob(app, color=WHITE, x=0, z=0, **fields):
    fields = {"burst": 1, "speed": 0, "size": 1, "image": SQUARE, "lifetime": 9} | fields
    return app.spawn(Particles(color=color, **fields), position=(x, 0, z))


def pane(app, material, z=0, x=0, scale=4):
    return app.spawn(
        "plane", material, position=(x, 0, z), rotation=turned(90, (1, 0, 0)), scale=scale
    )


def sheet_of(*colors):
    return Image.fromarray(
        np.uint8(255 * np.array(colors).reshape(2, 2, 3).repeat(8, 0).repeat(8, 1))
    )


def test_they_are_drawn_where_positions_says_also_far_from_the_origin(app):
    far = np.array([10_000, 0, -10_000])
    app.get(app.camera, Transform).position = far + np.array([0, 0, 4])
    fields = {"speed": 2, "spread": 180, "drag": 0.7, "gravity_scale": 0.1, "turbulence": 1}
    app.spawn(particles := Particles(burst=1, lifetime=9, size=0.8, seed=3, **fields), position=far)
    for _ in range(2):
        light = light_of(app, 0.6)[..., 0]
        x, y, z = particles.positions[0] - far
        row, column = (np.indices(light.shape) + 0.5).reshape(2, -1) @ light.ravel() / light.sum()
        assert (column, row) == pytest.approx(24 + 24 * np.array([x, -y]) / (4 - z), abs=0.1)
        particles.drag = 0


def test_size_colour_and_frame_follow_the_life(app):
    blob(
        app,
        (WHITE, (*WHITE, 0)),
        size=(1, 5),
        lifetime=1,
        sheet=(2, 2),
        image=sheet_of(RED, GREEN, BLUE, WHITE),
    )
    for dt, color, pixels in [(0, RED, 6), (0.25, GREEN, 12), (0.25, BLUE, 18)]:
        light = light_of(app, dt)
        assert light[MIDDLE] == pytest.approx(np.multiply(color, (30 - pixels) / 24), abs=0.01)
        assert np.count_nonzero(light[24].any(axis=1)) == pixels


def test_a_stretched_one_is_longer_along_its_motion(app):
    app.spawn(Particles(burst=1, speed=4, stretch=0.5, size=1, image=SQUARE), rotation=turned(90))
    light = light_of(app)[..., 0]
    assert (light[24].sum(), light[:, 24].sum()) == pytest.approx((18, 6), abs=0.1)


def test_added_ones_sum_past_1_and_one_smaller_than_a_pixel_keeps_its_light(app):
    blob(app, RED, blend="add", burst=3, intensity=2)
    assert light_of(app)[MIDDLE] == pytest.approx((6, 0, 0), abs=0.01)
    start_again(app)
    blob(app, size=1 / 24, x=0.03)
    assert light_of(app)[..., 0].sum() == pytest.approx(1 / 16, rel=0.1)


def test_the_order_of_spawning_does_not_change_the_picture(app):
    pictures = []
    for order in itertools.permutations([(RED, 0), (GREEN, 0), (BLUE, 1)]):
        start_again(app)
        for color, z in order:
            blob(app, (*color, 0.5), z=z, seed=1)
        pictures.append(light_of(app))
    assert all((it == pictures[0]).all() for it in pictures)
    assert sorted(pictures[0][MIDDLE]) == pytest.approx([0.125, 0.25, 0.5], abs=0.01)
    assert pictures[0][MIDDLE][2] == pytest.approx(0.5, abs=0.01)


def test_they_fade_into_a_surface_and_keep_a_smooth_edge_behind_one(app):
    pane(app, Material("unlit", BLACK), x=-2 + 1 / 12)  # its edge halves a column of pixels
    seen = []
    for z in (1, 0.5, -1):
        entity = blob(app, z=z, size=2)
        seen.append(light_of(app)[24, :, 0])
        app.destroy(entity)
    assert [it[22] for it in seen] == pytest.approx([1, 0.5, 0], abs=0.01)
    assert seen[2][23:26] == pytest.approx([0, 0.5, 1], abs=0.15)


def test_they_lie_between_blended_panes_and_behind_glass(app):
    for z, color in [(1, RED), (-1, BLUE)]:
        pane(app, Material("unlit", color, opacity=0.5), z)
    for z, share in [(2, 1 / 2), (0, 1 / 4), (-2, 1 / 8)]:
        entity = blob(app, (*GREEN, 0.5), z=z)
        assert light_of(app)[MIDDLE][1] == pytest.approx(share, abs=0.01)
        app.destroy(entity)
    start_again(app)
    pane(app, Material(color=RED, transmission=1, roughness=0, specular_strength=0))
    blob(app, z=-1, size=2)
    blob(app, z=1, x=1)
    light = light_of(app)
    assert [*light[MIDDLE], *light[24, 32]] == pytest.approx([*RED, *WHITE], abs=0.02)


def test_each_is_drawn_once_in_a_view_with_a_far_depth_range(app):
    for z in (-400, -401):
        pane(app, Material("unlit", BLACK), z, scale=100)
    for z in (0, -200, -500):
        blob(app, RED, z=z, size=(4 - z) / 4, blend="add", fade_distance=0)
    assert light_of(app)[MIDDLE] == pytest.approx((2, 0, 0), abs=0.01)


@pytest.mark.parametrize(("pipeline", "quality"), [("hdr", "high"), ("classic", "low")])
def test_lit_ones_show_in_a_beam_and_not_beside_it_or_in_its_shadows(app, pipeline, quality):
    app.settings.pipeline, app.settings.quality = pipeline, quality
    light = LightComponent("spot", intensity=0.8, inner_angle=20, outer_angle=25)
    app.spawn(light, position=(0, 5, 0), look_at=(0, 0, 0.001))
    app.spawn("cube", position=(-0.8, 2.5, 0), scale=0.8)
    for x in (-1.5, 0, 3.2):
        blob(app, x=x, lit=True, size=0.5)
    picture = light_of(app)[24, :, 0]
    assert picture[[15, 43]] == pytest.approx(0)
    assert picture[24] == pytest.approx(app.light_at((0, 0, 0)).level, rel=0.06)


def test_a_suns_shadow_reaches_those_far_from_any_mesh_in_an_orthographic_view(app):
    app.get(app.camera, Camera).height = 8
    app.spawn(LightComponent("directional"), look_at=(0, -1, -1))
    for x in (0, 500):  # too far apart for one map of the whole scene
        app.spawn("cube", position=(x, 43, 3), scale=2)
    for x in (0, 3):
        app.spawn(Particles(burst=1, speed=0, lit=True, size=1), position=(x, 0, -40))
    light = light_of(app)[..., 0]
    assert light[:, :30].max() == 0
    assert light[:, 30:].max() > 0.7


def test_fog_dims_them_and_they_leave_the_beams_in_front_of_them(app):
    app.settings.fog_density = 0.1
    blob(app, GREEN, z=-4, size=4)
    app.spawn(LightComponent(color=RED, range=1.5, scatter=5), position=(0, 0.5, 1), shadow=False)
    app.spawn(LightComponent(color=BLUE, range=3, scatter=5), position=(0, 0, -12), shadow=False)
    with_it = light_of(app)[MIDDLE]
    esper.delete_entity(esper.get_component(Particles)[0][0])
    red, _, blue = light_of(app)[MIDDLE]
    assert min(red, blue) > 0.05
    assert with_it == pytest.approx((red, np.exp(-0.8), 0), abs=0.02)


def test_a_sprite_faces_each_way_shows_its_frame_and_is_picked(app):
    sprite = Sprite(sheet_of(RED, GREEN, BLUE, WHITE), 2, sheet=(2, 2), fps=4, anchor="bottom")
    entity = app.spawn(sprite, rotation=turned(90))
    light = light_of(app, 0.25)
    assert light[18, 24] == pytest.approx(GREEN, abs=0.01)
    assert np.argwhere(app.capture("entities") == entity)[[0, -1]].tolist() == [[12, 18], [23, 29]]
    sprite.billboard = False
    assert not light_of(app).any()


def test_a_label_is_sharp_when_it_is_huge_and_is_hidden_by_meshes(app):
    entity = app.spawn(Label("I", size=40, outline=False))
    row = light_of(app)[24, :, 0]
    assert row[24] == 1
    assert row[0] == row[-1] == 0
    assert np.count_nonzero((row > 0.02) & (row < 0.98)) <= 4
    assert app.capture("entities")[24, [0, 24]].tolist() == [0, entity]
    pane(app, Material("unlit", BLUE), z=1)
    assert light_of(app)[MIDDLE] == pytest.approx(BLUE)


def test_a_billboard_with_a_shadow_caster_shows_the_light_its_whole_shape(app):
    pane(app, Material(), z=-1, scale=12)
    app.spawn(LightComponent("directional"), look_at=(1, 0, -0.5))
    app.spawn(Sprite(lit=True), ShadowCaster())
    row = light_of(app)[24, :, 0]
    assert row[21:27] == pytest.approx(row[2], rel=0.1)  # it does not shade itself
    assert np.count_nonzero(row[28:] < 0.5 * row[2]) == pytest.approx(4.8 * 5**0.5, abs=1.5)
