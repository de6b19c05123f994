import esper
import numpy as np
import pytest
from PIL import Image

from engine import Animator, Flashlight, LightComponent, Material, MeshRef, ShadowCaster
from frame_helpers import next_draws
from gltf_builder import skinned_arm
from scene_helpers import component_of, spawn_light, spawn_mesh, spawn_sun, turned

ORIGIN = (0, 0, 0)


def test_the_level_is_the_formulas_and_is_told_by_light(app):
    lamp = spawn_light("point", (0, 2, 0), intensity=3, attenuation=(1, 0, 0.5), range=4)
    moon = spawn_sun((1, -1, 0), intensity=0.25)
    spawn_light("point", (0, 5, 0), range=4)
    spawn_light("spot", (0, 2, 0), (0, 3, 0))
    spawn_light("point", (0, 1, 0), enabled=False)
    lit = app.light_at(ORIGIN)
    assert list(lit.lights.items()) == [(lamp, pytest.approx(15 / 16)), (moon, pytest.approx(0.25))]
    assert (lit.level, lit.blocked) == (pytest.approx(15 / 16 + 0.25), {})


def test_a_world_with_no_lights_is_dark(app):
    assert app.light_at(ORIGIN).level == 0


@pytest.mark.parametrize("kind", ["point", "spot", "directional"])
@pytest.mark.parametrize("mesh", ["cube", "plane", "sphere"])
def test_a_caster_in_the_way_is_named_until_it_moves_or_stops_casting(app, kind, mesh):
    lamp, roof = spawn_light(kind, (0, 4, 0), ORIGIN), spawn_mesh((0, 2, 0), mesh=mesh)
    assert (app.light_at(ORIGIN).level, app.light_at(ORIGIN).blocked) == (0, {lamp: roof})
    component_of(roof).position.x = 0.6
    assert app.light_at(ORIGIN).level == pytest.approx(1)
    component_of(roof).scale = 2
    assert app.light_at(ORIGIN).level == 0
    esper.remove_component(roof, ShadowCaster)
    assert app.light_at(ORIGIN).level == pytest.approx(1)


def test_a_light_with_no_shadow_shines_through_walls_as_it_is_drawn(app):
    spawn_light("point", (0, 4, 0), shadow=False)
    spawn_mesh((0, 2, 0))
    assert app.light_at(ORIGIN).level == pytest.approx(1)


def test_no_one_is_shaded_by_their_own_body_and_no_lamp_by_its_bulb(app):
    app.spawn("sphere", LightComponent(attenuation=(1, 0, 0)), position=(0, 4, 0))
    guard = app.spawn("capsule")
    app.spawn("cone", position=(0, 1, 0), parent=guard)
    assert (app.light_at(guard).level, app.light_at(ORIGIN).level) == (pytest.approx(1), 0)


def test_the_player_casts_no_blot_in_their_own_beam(app, gl):
    app.settings.ambient_occlusion = False  # which draws depths too
    app.spawn(LightComponent("spot"), Flashlight())
    app.spawn("sphere", scale=2, parent=app.camera)
    app.spawn("cube", position=(0, 1.7, -3))
    app.spawn("cube", position=(0, 1.7, -5))
    assert [draw.vertices for draw in next_draws(app, gl, "depth.frag") if draw.viewport[2]] == [36]
    assert app.light_at((0.25, 1.45, 0)).level > 0.3


def test_a_skinned_mesh_blocks_where_it_is_posed(app, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")
    root = app.spawn(tmp_path / "arm.glb")
    spawn_sun((0, 0, -1))
    grid = [(x, y, -3) for x in np.arange(-2.05, 2, 0.1) for y in np.arange(0.05, 2.2, 0.1)]
    at_rest = np.array([point for point in grid if app.light_at(point).blocked])
    clip, seconds = next(iter(app.get(root, MeshRef).clips.items()))
    esper.add_component(root, Animator(clip, loop=False))
    app.step(seconds)
    posed = np.array([point for point in grid if app.light_at(point).blocked])
    assert np.abs(posed[:, 0]).max() > np.abs(at_rest[:, 0]).max() + 0.4


def test_cut_outs_and_cookies_let_light_through_by_their_pictures(app):
    half = Image.new("RGBA", (2, 1), "white")
    half.putpixel((0, 0), (0, 0, 0, 0))
    lamp = spawn_light("spot", (0, 0, 4), ORIGIN, inner_angle=40, outer_angle=40, cookie=half)
    assert [app.light_at((x, 0, 0)).level for x in (-1, 1)] == [0, pytest.approx(1)]
    component_of(lamp, LightComponent).cookie = None
    grille = Material(color_map=half, alpha_mode="mask")
    app.spawn("plane", grille, rotation=turned(90, (1, 0, 0)), scale=4)
    assert [app.light_at((x, 0, -1)).level for x in (-1, 1)] == [pytest.approx(1), 0]


def test_glass_takes_its_share_of_each_colour_and_blocks_only_if_it_leaves_none(app):
    lamp = app.spawn(LightComponent(color=(1, 1, 0), attenuation=(1, 0, 0)), position=(0, 5, 0))
    volume = {"thickness": 1, "attenuation_color": (0.5, 1, 1), "attenuation_distance": 0.1}
    app.spawn("cube", Material(transmission=0.5, **volume), position=(0, 1, 0), scale=(1, 0.2, 1))
    lit = app.light_at(ORIGIN)
    assert lit.level == pytest.approx(0.96 * 0.5 * (0.2126 * 0.214**2 + 0.7152), abs=1e-4)
    assert lit.blocked == {}
    blue = app.spawn("plane", Material(transmission=1, color=(0, 0, 1)), position=(0, 2, 0))
    assert (app.light_at(ORIGIN).level, app.light_at(ORIGIN).blocked) == (0, {lamp: blue})
