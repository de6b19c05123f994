"""Which cameras draw, what each is given to draw, and the queries that depend on them."""

import json

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    Collider,
    Flashlight,
    GloamError,
    GloamWarning,
    HudImage,
    HudText,
    LightComponent,
    Material,
    RenderTexture,
    TextureMap,
    Transform,
    turned,
)
from scene_helpers import looking_at, spawn_camera, spawn_floor, spawn_light, spawn_mesh, spawn_sun

LEFT, RIGHT, CORNER = (0, 0, 0.5, 1), (0.5, 0, 0.5, 1), (0.75, 0.75, 0.25, 0.25)


def next_frame(app):
    app.step()
    return app._runtime.frame_state.frame


def camera_at(x, **fields):
    """A camera that looks down at (x, 0, 0), and sees about five metres to each side."""
    return esper.create_entity(looking_at((x, 3, 5), (x, 0, 0)), Camera(**fields))


def tiles_of(view, light):
    return view.shadows.views[view.shadows.views["entity"] == light]


@pytest.mark.parametrize(
    "viewport",
    [(0, 0, 160, 90), (0.5, 0, 0.6, 1), (0, 0, 0, 1), (-0.1, 0, 1, 1), (0, 0, 1), "left"],
)
def test_a_viewport_must_be_fractions_inside_the_window(viewport):
    with pytest.raises(ValueError, match=r"Camera\.viewport must be \(x, y, width, height\)"):
        Camera(viewport=viewport)


@pytest.mark.parametrize("size", [(0, 4), (4.5, 4), 64, (1, 2, 3), "ab", None])
def test_a_render_texture_needs_two_whole_numbers(size):
    with pytest.raises(ValueError, match="two whole numbers"):
        RenderTexture(size)


def test_other_mistakes_with_render_textures_are_named():
    with pytest.raises(GloamError, match="pixels along a side"):
        RenderTexture((100_000, 1))
    with pytest.raises(ValueError, match=r"Camera\.target must be a RenderTexture"):
        Camera(target=(64, 64))


def test_textures_are_drawn_first_and_viewports_last(game):
    corner, plain = camera_at(0, viewport=CORNER), camera_at(0)
    monitor, left = camera_at(0, target=RenderTexture((64, 32))), camera_at(0, viewport=LEFT)
    camera_at(0, viewport=RIGHT, active=False)
    frame = next_frame(game)
    assert game.camera == frame.main.entity == plain
    assert [(view.entity, view.viewport) for view in frame.views] == [
        (monitor, (0, 0, 64, 32)),
        (plain, (0, 0, 320, 180)),
        (corner, (240, 135, 80, 45)),
        (left, (0, 0, 160, 180)),
    ]
    assert [view.key for view in frame.views] == [monitor, 0, corner, left]


def test_a_split_screen_needs_no_plain_camera(game):
    minimap = camera_at(0, viewport=CORNER)
    left, right = camera_at(0, viewport=(0, 0, 0.49, 1)), camera_at(0, viewport=(0.51, 0, 0.49, 1))
    assert [view.entity for view in next_frame(game).views] == [minimap, left, right]
    assert game.camera == left


@pytest.mark.parametrize("fields", [{"viewport": CORNER}, {"target": RenderTexture((8, 8))}])
def test_a_minimap_or_a_monitor_alone_gets_the_default_camera(game, fields):
    extra = camera_at(0, **fields)
    assert {view.entity for view in next_frame(game).views} == {extra, game.camera}
    assert game.camera != extra


def test_a_plain_camera_that_is_hidden_is_not_drawn(game):
    plain = camera_at(0)
    thirds = [camera_at(0, viewport=(n / 3, 0, 1 / 3, 1)) for n in range(3)]
    for width in (320, 101, 7):
        game.resize((width, 50))
        views = next_frame(game).views
        assert [view.entity for view in views] == thirds
        assert sum(view.viewport[2] for view in views) == width
    assert game.camera == plain
    game.get(thirds[1], Camera).viewport = (1 / 3, 0, 1 / 3, 0.9)
    assert next_frame(game).main.entity == plain


def test_render_scale_shrinks_viewports_and_not_textures(game):
    game.settings.render_scale = 0.5
    camera_at(0, viewport=LEFT), camera_at(0, target=RenderTexture((64, 32)))
    assert [view.size for view in next_frame(game).views] == [(64, 32), (160, 90), (80, 90)]


def test_each_camera_culls_meshes_and_lights_for_itself(game):
    camera_at(-50, viewport=LEFT), camera_at(50, viewport=RIGHT)
    spawn_mesh((-50, 0, 0)), spawn_mesh((50, 0, 0)), spawn_mesh((51, 0, 0)), spawn_mesh((0, 0, 0))
    lamps = [spawn_light("point", (x, 2, 0), range=5) for x in (-50, 50)]
    views = next_frame(game).views
    assert [len(view.opaque.slots) for view in views] == [1, 2]
    assert [view.lighting.lights["entity"].tolist() for view in views] == [[it] for it in lamps]
    assert [len(view.shadows.jobs) for view in views] == [6, 6]


def test_cascades_belong_to_a_camera_and_only_the_one_that_moves_redraws(game):
    spawn_floor(400), spawn_mesh((-50, 0.5, 0)), spawn_mesh((50, 0.5, 0))
    sun = spawn_sun((1, -2, -1))
    camera_at(-50, viewport=LEFT)
    second = camera_at(50, viewport=RIGHT)
    left, right = (tiles_of(view, sun) for view in next_frame(game).views)
    assert left["position"][0, 0] == pytest.approx(right["position"][0, 0] - 100, abs=2)
    corners = np.concatenate([left["corner"], right["corner"]])
    assert len(np.unique(corners, axis=0)) == len(corners)
    assert [len(view.shadows.jobs) for view in next_frame(game).views] == [0, 0]
    game.get(second, Transform).position.x += 3
    still, moved = (len(view.shadows.jobs) for view in next_frame(game).views)
    assert (still, moved > 0) == (0, True)


def test_a_spot_light_has_one_cached_map_sized_for_the_nearest_camera(game):
    spawn_floor(), spawn_mesh((0, 0.5, 0))
    spot = spawn_light("spot", (0, 4, 0), (0, 0, 0.1), range=6)
    spawn_camera((0, 30, 90), (0, 0, 0))
    (from_afar,) = tiles_of(next_frame(game).main, spot)["size"]
    camera_at(0, viewport=LEFT)
    far, near = next_frame(game).views
    assert tiles_of(far, spot) == tiles_of(near, spot)
    assert tiles_of(near, spot)["size"] >= 4 * from_afar
    assert game.stats.shadow_views_drawn == 1
    game.step()
    assert game.stats.shadow_views_drawn == 0


def test_a_camera_that_is_too_far_from_the_main_one_gets_a_warning(game):
    camera_at(0), camera_at(40_000, viewport=LEFT)
    game.step()
    camera_at(60_000, viewport=CORNER)
    with pytest.warns(GloamWarning, match="so far from the main one"):
        game.step()


def test_cameras_allocate_once_and_free_their_targets_when_they_go(app, gl):
    def settled_images():
        for _ in range(4):
            app.step()
        return [gl.live_objects.get(it) for it in ("Texture", "Framebuffer", "Renderbuffer")]

    def add_cameras():
        feed = RenderTexture((64, 32))
        return camera_at(0, viewport=CORNER), camera_at(0, target=feed), app.spawn(HudImage(feed))

    camera_at(0), spawn_mesh(), spawn_sun((1, -2, -1))
    counts = []
    for _ in range(3):
        extra = add_cameras()
        counts.append(settled_images())
        gl.forget()
        app.step()
        assert not [call for call in gl.calls if call[0].startswith(("glGenTex", "glGenFrame"))]
        for entity in extra:
            app.destroy(entity)
        counts.append(settled_images())
    assert counts[:2] == counts[2:4] == counts[4:]
    assert all(before > after for before, after in zip(*counts[:2], strict=True))


def test_the_mouse_points_through_the_camera_under_it(game):
    camera_at(-50, viewport=(0, 0, 0.4, 1))
    second = camera_at(50, viewport=RIGHT)
    overhead = Camera(height=4, viewport=CORNER)
    game.spawn(overhead, position=(0, 9, 0), rotation=turned(-90, (1, 0, 0)))
    boxes = [game.spawn("cube", Collider(), position=(x, 0, 0)) for x in (-50, 50, 0)]
    game.step()
    assert game.camera == second
    for place, box in zip([(64, 90), (240, 90), (280, 157)], boxes, strict=True):
        game.input.point_mouse(*place)
        game.step()
        assert game.pointing_at().entity == box
    game.input.point_mouse(144, 90)
    game.step()
    assert game.pointing_at() is None


def test_in_a_split_screen_the_flashlight_and_the_ears_are_the_main_cameras(game):
    camera_at(-50, viewport=LEFT), camera_at(50, viewport=RIGHT)
    camera_at(0, target=RenderTexture((8, 8)))
    torch = game.spawn(LightComponent("spot"), Flashlight(offset=(0, 0, 0)))
    game.step()
    assert game.get(torch, Transform).position == pytest.approx((-50, 3, 5))
    slots = np.array([game._runtime.scene.slot_of(torch)])
    assert game._runtime.sound._offsets_from_camera(slots) == pytest.approx(np.zeros((1, 3)))


def test_screen_positions_are_in_the_viewport_of_the_camera_asked(game):
    game.resize((320, 180), pixel_ratio=2)
    camera_at(-50, viewport=LEFT)
    right, monitor = camera_at(50, viewport=RIGHT), camera_at(0, target=RenderTexture((64, 32)))
    label = game.spawn(HudText("P1"), parent=spawn_mesh((-50, 0, 0)))
    assert game.screen_position((-50, 0, 0)) == pytest.approx((80, 90))
    assert game.screen_position(label) == pytest.approx((80, 90))
    assert game.screen_position((50, 0, 0), camera=right) == pytest.approx((240, 90))
    assert game.screen_position((0, 0, 0), camera=monitor) == pytest.approx((32, 16))
    with pytest.raises(LookupError, match="has no Camera"):
        game.screen_position((0, 0, 0), camera=label)


@pytest.mark.parametrize("camera_first", [True, False])
def test_a_saved_render_texture_stays_shared(game, tmp_path, camera_first):
    (shader := tmp_path / "tv.glsl").write_text(
        "uniform sampler2D feed;\n"
        "void material(inout Surface s) { s.color = texture(feed, s.uv).rgb; }"
    )
    feed, other = RenderTexture((64, 32)), RenderTexture((64, 32))
    parts = {
        "camera": Camera(target=feed, viewport=LEFT),
        "hud": HudImage(feed),
        "other": Material(color_map=other),
        "shaded": Material(shader=shader, params={"feed": feed}),
        "screen": Material(color_map=TextureMap(feed, wrap="clamp"), emissive_map=feed),
    }
    for name in sorted(parts, reverse=not camera_first):
        game.spawn(parts[name], name=name)
    game.save(tmp_path / "saved.json")
    game.switch_level(tmp_path / "saved.json")
    game.step()
    camera, screen = game.get(game.find("camera"), Camera), game.get(game.find("screen"), Material)
    assert (camera.target.size, camera.viewport) == ((64, 32), LEFT)
    assert camera.target is screen.color_map.image is screen.emissive_map is not feed
    assert camera.target is game.get(game.find("hud"), HudImage).image
    assert camera.target is game.get(game.find("shaded"), Material).params["feed"]
    assert camera.target is not game.get(game.find("other"), Material).color_map


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"size": [0, 1]}, "two whole numbers"),
        ({"size": [4, 4], "format": 1}, "format"),
        ({"$ref": 3}, "no earlier"),
        ({"width": 3}, "must be a RenderTexture"),
    ],
)
def test_a_bad_target_in_a_scene_file_is_named(game, tmp_path, target, message):
    scene = {"version": 2, "entities": [{"Camera": {"target": target}}]}
    (tmp_path / "bad.json").write_text(json.dumps(scene))
    with pytest.raises(GloamError, match=rf"entities\[0\].*{message}"):
        game.load(tmp_path / "bad.json")
