"""What viewports and camera textures look like, compared with one camera that fills a window."""

import esper
import numpy as np
import pytest

from engine import Camera, HudImage, LightComponent, Material, RenderTexture, TextureMap, turned
from frame_helpers import next_picture
from scene_helpers import looking_at, spawn_floor, spawn_light, spawn_mesh, spawn_sun

SIZE = WIDTH, HEIGHT = 64, 48
POSES = {  # a camera's position, what it looks at, and its fields
    "near": ((0, 2, 4), (0, 0.3, 0), {}),
    "far": ((62, 3, -4), (60, 0.3, 0), {}),
    "above": ((60, 20, 0.01), (60, 0, 0), {"height": 6}),
}
HDR = {"pipeline": "hdr", "ambient": (0.3, 0.3, 0.3), "background": (0.2, 0.4, 0.6)}


def build_two_yards():
    spawn_floor(200, color=(0.6, 0.6, 0.6))
    spawn_sun((1, -1, -0.4), intensity=0.6)
    for x, color in ((0, (1, 0.2, 0.1)), (60, (0.1, 1, 0.2))):
        spawn_mesh((x, 0.5, 0), color=color, emissive=color)
        spawn_light("spot", (x + 2, 3, 1), (x, 0, 0), range=8, intensity=1.2, outer_angle=30)


def add_camera(pose, **more):
    position, target, fields = POSES[pose]
    return esper.create_entity(looking_at(position, target), Camera(**fields, **more))


def seen_alone(app, pose):
    camera = add_camera(pose)
    picture = next_picture(app)
    app.destroy(camera)
    return picture


def add_screen(app, image, scale=1, **fields):
    """Fill the window with an unlit quad, high above everything else."""
    app.spawn(Camera(height=1, far=5), position=(0, 100, 1))
    material, size = (
        Material("unlit", color_map=image, **fields),
        (scale * WIDTH / HEIGHT, 1, scale),
    )
    upright = turned(90, (1, 0, 0))
    app.spawn("plane", material, position=(0, 100, 0), rotation=upright, scale=size, shadow=False)


def assert_alike(picture, expected, within=3):
    assert expected.std() > 20
    assert (np.abs(picture - expected).max(axis=2) > within).mean() < 0.01


@pytest.mark.parametrize("settings", [{}, {"render_scale": 0.5}, HDR | {"msaa": 4}], ids=str)
def test_each_viewport_shows_what_its_camera_shows_alone(open_app, settings):
    app = open_app(SIZE, **settings)
    build_two_yards()
    expected = [seen_alone(app, pose) for pose in POSES]
    app.resize((4 * WIDTH, HEIGHT))
    for index, pose in enumerate(POSES):
        add_camera(pose, viewport=(index / 4, 0, 1 / 4, 1))
    *parts, rest = np.split(next_picture(app), 4, axis=1)
    for part, alone in zip(parts, expected, strict=True):
        assert_alike(part, alone)
    assert not rest.any()


def test_a_camera_twenty_kilometres_away_keeps_its_shadows(open_app):
    app, pictures = open_app(SIZE), []
    app.spawn(Camera(), position=(0, 900, 0))
    spawn_sun((1, -1, -0.4), intensity=0.4)
    for place in np.array([(0, 0, 0), (16_000, 0, 12_000)]):
        spawn_mesh(place, (30, 0.1, 30)), spawn_mesh(np.add(place, (0, 0.5, 0)), mesh="sphere")
        spawn_light("spot", np.add(place, (-2, 3, 1)), tuple(place), range=20, outer_angle=30)
        app.spawn(Camera(viewport=(0, 0, 0.99, 1)), looking_at(np.add(place, (1, 2, 3)), place))
        pictures.append(next_picture(app))
    assert_alike(*pictures, within=12)


def test_a_viewport_is_over_the_plain_camera_and_under_the_hud(open_app, either_tuning):
    app = open_app(SIZE)
    build_two_yards()
    corner = seen_alone(app, "far")
    app.resize((2 * WIDTH, 2 * HEIGHT))
    expected = seen_alone(app, "near")
    expected[:HEIGHT, WIDTH:] = corner
    expected[:16, -16:] = 255
    add_camera("far", viewport=(0.5, 0.5, 0.5, 0.5)), add_camera("near")
    app.spawn(HudImage(anchor="top-right", size=16))
    assert_alike(next_picture(app), expected)


@pytest.mark.parametrize("settings", [{}, HDR | {"msaa": 4, "bloom": 1e-6}], ids=str)
@pytest.mark.parametrize("shown_by", ["mesh", "hud"])
def test_a_texture_shows_what_its_camera_shows_in_a_window(open_app, settings, shown_by):
    app, feed = open_app(SIZE, **settings), RenderTexture(SIZE)
    build_two_yards()
    expected = seen_alone(app, "near")
    add_camera("near", target=feed)
    unfiltered = TextureMap(feed, minify="nearest", magnify="nearest", mipmaps=None)
    add_screen(app, unfiltered) if shown_by == "mesh" else app.spawn(HudImage(feed))
    assert (expected > 235).mean() > 0.01  # so that tone mapping twice would show
    assert_alike(next_picture(app), expected, within=2)


def test_cameras_share_a_texture_by_viewports_and_a_texture_map_mirrors_it(open_app):
    app, feed = open_app(SIZE), RenderTexture((WIDTH, 2 * HEIGHT))
    build_two_yards()
    expected = seen_alone(app, "far")
    add_camera("far", target=feed, viewport=(0, 0.5, 1, 0.5))
    add_camera("near", target=feed, viewport=(0, 0, 1, 0.5))
    add_screen(app, TextureMap(feed, scale=(-1, 0.5)))  # v runs down from the top
    assert_alike(next_picture(app), expected[:, ::-1])


def test_a_camera_that_sees_its_own_target_shows_the_last_frame(open_app):
    app, feed = open_app(SIZE, background=(0, 0, 1)), RenderTexture(SIZE)
    add_screen(app, feed, scale=0.5)
    app.spawn(Camera(height=1, target=feed), position=(0, 100, 1))
    black_widths = [(next_picture(app)[HEIGHT // 2, :, 2] < 128).sum() for _ in range(3)]
    assert black_widths == [WIDTH // 4, WIDTH // 8, WIDTH // 16]


def test_a_texture_is_black_until_it_is_drawn_and_then_keeps_its_picture(open_app):
    app, feed = open_app(SIZE, background=(0, 0, 1)), RenderTexture(SIZE)
    build_two_yards()
    add_screen(app, feed)
    assert not next_picture(app).any()
    camera = add_camera("near", target=feed)
    photograph = next_picture(app)
    app.destroy(camera)
    app.settings.background = 1, 0, 0
    app.step()
    assert_alike(next_picture(app), photograph, within=0)


def test_a_material_shader_samples_a_texture(open_app, tmp_path):
    app, feed, shader = open_app(SIZE), RenderTexture(SIZE), tmp_path / "screen.glsl"
    shader.write_text(
        "uniform sampler2D feed;\n"
        "void material(inout Surface s) { s.color = texture(feed, s.uv).rgb; }"
    )
    build_two_yards()
    expected = seen_alone(app, "near")
    add_camera("near", target=feed)
    add_screen(app, None, shader=shader, params={"feed": feed})
    assert_alike(next_picture(app), expected)


def test_a_spot_light_projects_a_texture_as_it_does_the_same_picture(open_app):
    app, feed = open_app(SIZE), RenderTexture(SIZE)
    build_two_yards()
    seen_alone(app, "near")
    slide, lens = app.screenshot(), add_camera("far", target=feed)
    spawn_mesh((0, 100, -1), (9, 9, 0.1))
    app.spawn(Camera(), position=(0, 100, 2))
    projector = spawn_light("spot", (0, 100, 2), shadow=False, outer_angle=30, cookie=slide)
    expected = next_picture(app)
    app.get(projector, LightComponent).cookie = feed
    assert np.abs(next_picture(app) - expected).mean() > 5
    esper.add_component(lens, looking_at(*POSES["near"][:2]))
    assert np.abs(next_picture(app) - expected).mean() < 1
