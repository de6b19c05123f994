"""Each map and mode of a Material, and the shading against glTF's own formulas."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import Camera, Material, Mesh, MeshRef, TextureMap, Transform
from engine.maths.color import linear_to_srgb, to_working_space
from engine.resources.primitives import primitive
from frame_helpers import colors_at, next_picture, red_at
from gltf_builder import CORNERS, UVS
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
    turned,
)

QUADRANTS = [(-0.5, 0.5, 0), (0.5, 0.5, 0), (-0.5, -0.5, 0), (0.5, -0.5, 0)]
MIDDLE = (0, 0, 0)


def image(*rows):
    return Image.fromarray(np.uint8(rows))


def quad(z=0, scale=1, arrays=(), **material):
    mesh = Mesh(CORNERS, [0, 1, 2, 0, 2, 3], uvs=UVS, **dict(arrays))
    return spawn_mesh((0, 0, z), scale, mesh, **material)


@pytest.fixture
def facing(open_app):
    """An App whose camera looks at the origin from +Z."""

    def facing(**settings):
        app = open_app((96, 96), **settings)
        spawn_camera((0, 0, 3), MIDDLE)
        return app

    return facing


def specified_brdf(n, v, to_light, color, metallic, roughness):
    """glTF 2.0, appendix B."""
    h = (v + to_light) / np.linalg.norm(v + to_light, axis=-1, keepdims=True)
    n_l, n_v, n_h, v_h = (
        (a * b).sum(-1, keepdims=True) for a, b in ((n, to_light), (n, v), (n, h), (v, h))
    )
    a2 = roughness**4
    specular = a2 / (np.pi * (n_h**2 * (a2 - 1) + 1) ** 2)
    for cosine in (n_l, n_v):
        specular /= cosine + np.sqrt(a2 + (1 - a2) * cosine**2)
    metal, coat = (f0 + (1 - f0) * (1 - v_h) ** 5 for f0 in (color, 0.04))
    dielectric = (1 - coat) * color / np.pi + coat * specular
    return ((1 - metallic) * dielectric + metallic * metal * specular) * n_l


@pytest.mark.parametrize(
    ("metallic", "roughness"), [(0, 1), (0, 0.3), (1, 0.4), (0.5, 0.6), (1, 1)]
)
@pytest.mark.parametrize("to_light", [(0.3, 0.2, 1), (3, 0, 1)])
def test_pbr_is_the_specifications_brdf(facing, metallic, roughness, to_light):
    app, color = facing(pipeline="hdr", bloom=0), (0.9, 0.6, 0.3)
    quad(scale=4, shading="pbr", color=color, metallic=metallic, roughness=roughness)
    spawn_sun(np.negative(to_light).tolist(), intensity=0.4, shadow=False)
    across = ((np.arange(96) + 0.5) / 48 - 1) * 3 * np.tan(np.radians(30))
    v = np.dstack([*np.meshgrid(-across, across), np.full((96, 96), 3)])
    v /= np.linalg.norm(v, axis=2, keepdims=True)
    vectors = np.array([0, 0, 1]), v, to_light / np.linalg.norm(to_light)
    albedo = to_working_space(color, linear=True)
    shown = 0.4 * np.pi * specified_brdf(*vectors, albedo, metallic, roughness)
    unmapped = shown.max(axis=2) < 0.8
    assert unmapped.mean() > 0.5
    assert np.abs(next_picture(app) - 255 * linear_to_srgb(shown))[unmapped].max() < 1.5


@pytest.mark.parametrize("surround", ["ambient", "sky"])
def test_white_vanishes_in_a_white_furnace(facing, surround):
    grey = (0.7, 0.7, 0.7)
    light = {"sky": [grey] * 3} if surround == "sky" else {"ambient": grey, "background": grey}
    app = facing(pipeline="hdr", ambient_occlusion=False, **light)
    ball = component_of(spawn_mesh(scale=2, mesh="sphere", shading="pbr"), Material)
    for ball.metallic in (0, 0.5, 1):
        for ball.roughness in (0, 0.3, 0.6, 1):
            assert np.abs(next_picture(app) - 0.7 * 255).max() < 1.6
    ball.color = 0.5, 0.5, 0.5
    assert next_picture(app)[48, 48, 0] < 100


def test_each_map_equals_its_factors(facing):
    app = facing(pipeline="hdr", ambient=(0.5, 0.5, 0.5))
    spawn_light("point", (1, 1, 2), intensity=0.5)
    factors = {
        "metallic": 0.6,
        "roughness": 0.4,
        "color": (0.8, 0.4, 0.2),
        "emissive": (0, 0.2, 0.4),
    }
    surface = quad(shading="pbr", **factors)
    expected = next_picture(app)
    maps = {
        "metallic_roughness_map": image([(9, 102, 153)]),
        "color_map": image([(204, 102, 51)]),
        "emissive_map": image([(0, 51, 102)]),
    }
    esper.add_component(surface, Material(metallic=1, roughness=1, emissive=(1, 1, 1), **maps))
    assert np.abs(next_picture(app) - expected).max() <= 1


def test_an_occlusion_map_dims_ambient_light_alone(facing):
    app = facing(ambient=(0.4, 0.4, 0.4))
    spawn_sun((0, 0, -1), intensity=0.5)
    quad(occlusion_map=image([(0, 255, 255)]), occlusion_strength=0.75)
    assert red_at(app, MIDDLE) == pytest.approx(0.5 + 0.4 / 4, abs=0.01)


@pytest.mark.parametrize("tangents", [None, [(1, 0, 0, 1)] * 4])
@pytest.mark.parametrize(
    ("scale", "normal"),
    [(1, (0.6, 0.48, 0.64)), ((-1, 1, 1), (-0.6, 0.48, 0.64)), ((1, 1, -1), (-0.6, -0.48, 0.64))],
)
def test_a_normal_map_leans_right_and_up_however_the_mesh_is_mirrored(
    facing, tangents, scale, normal
):
    app, leaning = facing(view="normals"), image([(204, 189, 209)])
    quad(scale=scale, arrays={"tangents": tangents}, normal_map=leaning, double_sided=True)
    assert next_picture(app)[48, 48] / 127.5 - 1 == pytest.approx(normal, abs=0.02)


@pytest.mark.parametrize(
    ("options", "levels"),
    [
        ({}, [10, 20, 30, 40]),
        ({"offset": (0.5, 0)}, [20, 10, 40, 30]),
        ({"offset": (0.5, 0), "wrap": "clamp"}, [20, 20, 40, 40]),
        ({"offset": (0, 1), "wrap": ("clamp", "mirror")}, [30, 40, 10, 20]),
        ({"rotation": 90}, [30, 10, 40, 20]),
        ({"scale": (0.5, 1)}, [10, 10, 30, 30]),
        ({"uv_set": 1}, [40, 30, 20, 10]),
    ],
)
def test_a_texture_map_is_placed_and_wrapped(facing, options, levels):
    app, texture = facing(), TextureMap(image([10, 20], [30, 40]), magnify="nearest", **options)
    quad(arrays={"second_uvs": 1 - UVS}, shading="unlit", color_map=texture)
    assert colors_at(app, next_picture(app), QUADRANTS)[:, 0].tolist() == levels


def test_a_picture_of_odd_width_has_exact_texels(facing):
    app, texels = facing(), np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 13
    quad(shading="unlit", color_map=TextureMap(Image.fromarray(texels), magnify="nearest"))
    points = [[(x, y, 0) for x in (-0.7, 0, 0.7)] for y in (0.5, -0.5)]
    assert colors_at(app, next_picture(app), points).tolist() == texels.tolist()


@pytest.mark.parametrize("pipeline", ["classic", "hdr"])
def test_vertex_colours_are_srgb(facing, pipeline):
    app = facing(pipeline=pipeline)
    quad(arrays={"colors": [(0.2, 0.4, 0.6)] * 4}, shading="unlit")
    assert next_picture(app)[48, 48] == pytest.approx([51, 102, 153], abs=1)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("pipeline", "msaa"), [("classic", 0), ("hdr", 0), ("hdr", 4)])
def test_blending_goes_from_back_to_front(facing, order, pipeline, msaa):
    app = facing(pipeline=pipeline, msaa=msaa, quality="low")
    for z, color in [(0, (1, 0, 0)), (0.5, (0, 1, 0)), (1, (0, 0, 1))][::order]:
        quad(z, shading="unlit", color=color, opacity=0.5)
    quad(0.25, 0.2, shading="unlit", color=(0, 0, 0))
    shown = linear_to_srgb if pipeline == "hdr" else np.array
    beside, before = colors_at(app, next_picture(app), [(0.6, 0, 0), MIDDLE])
    assert beside == pytest.approx(255 * shown([1 / 8, 1 / 4, 1 / 2]), abs=1.6)
    assert before == pytest.approx(255 * shown([0, 1 / 4, 1 / 2]), abs=1.6)


@pytest.mark.parametrize("angle", [0, 180])
def test_a_glass_shows_its_near_side_over_its_far_one(facing, angle):
    app = facing()
    spawn_sun((0, 0, -1), shadow=False)
    cube = primitive("cube")
    near = (cube.normals[:, 2:] > 0) == (angle == 0)
    mesh = Mesh(cube.positions, cube.indices, cube.normals, colors=near * (1, -1, 0) + (0, 1, 0))
    spawn_mesh(mesh=mesh, rotation=turned(angle), opacity=0.5, double_sided=True)
    assert next_picture(app)[48, 48] == pytest.approx([127.5, 63.75, 0], abs=1.5)


@pytest.mark.parametrize("kind", ["directional", "point", "spot"])
def test_phong_and_pbr_share_a_light_and_its_shadow(open_app, kind):
    app = open_app()
    spawn_camera((0, 3, 5), MIDDLE)
    for x, shading in ((-2, "phong"), (2, "pbr")):
        spawn_mesh((x, 0, 0), 4, "plane", shading=shading, roughness=1)
    spawn_mesh((0, 2, 0), (2, 0.1, 1))
    spawn_light(kind, (0, 20, 0), MIDDLE, intensity=0.8)
    points = [(x, 0, z) for z in (0, 1.5) for x in (-0.5, 0.5)]
    assert red_at(app, points) == pytest.approx([0, 0, 0.8, 0.8], abs=0.04)


@pytest.mark.usefixtures("either_tuning")
def test_stripes_stay_sharp_at_a_glancing_angle(open_app):
    app = open_app(pipeline="hdr")
    spawn_camera((0, 0.4, 5), (0, 0.4, 0))
    stripes = Image.fromarray(np.uint8([[0] * 4 + [200] * 4] * 8))
    spawn_mesh(scale=20, mesh="plane", shading="unlit", color_map=stripes, uv_scale=100)
    sharp = next_picture(app)[108, 140:180, 0].std()
    app.settings.quality = "low"
    assert sharp > 30 > next_picture(app)[108, 140:180, 0].std()


@pytest.mark.parametrize(("mode", "drawn"), [("points", 2 * 9), ("lines", 3 * 56)])
def test_points_and_lines_are_drawn(facing, mode, drawn):
    app = facing()
    spawn_sun((0, -1, 0))
    spawn_mesh(mesh=Mesh([(-1, 0.01, 0), (1, 0.01, 0)], mode=mode), shading="unlit")
    assert (next_picture(app)[..., 0] == 255).sum() == pytest.approx(drawn, abs=1)


def test_an_orthographic_camera_keeps_sizes_lamps_and_shadows(open_app):
    app = open_app((100, 100))
    esper.create_entity(Transform((0, 50, 0), turned(-90, (1, 0, 0))), Camera(height=10))
    spawn_floor(2000)
    for x, y in ((-3, 2), (3, 30)):
        spawn_mesh((x, y, -3), (2, 0.1, 2), color=(0, 0, 0))
    spawn_sun((0, -1, 2), intensity=5**0.5 / 2)
    for x in range(-4, 5):
        spawn_light("point", (x, 0.2, 4), shadow=False, range=0.4, color=(0, 0, 1))
    esper.create_entity(MeshRef("cube"), Transform((900, 0, 900)))
    pixels = next_picture(app)
    black = pixels.max(axis=2) < 10
    assert [black[:40, :50].sum(), black[:40, 50:].sum()] == [400, 400]
    assert black[40:].sum() == pytest.approx(440, rel=0.15)
    assert (pixels[90, 10:91:10, 2] == 255).all()
