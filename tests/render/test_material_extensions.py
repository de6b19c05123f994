"""Clear coat, sheen, specular and the index of refraction, against the extensions' own formulas."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import Camera, Material, Mesh, RenderTexture, TextureMap, Transform
from engine.maths.color import to_working_space
from engine.resources.texel_filters import array_size
from frame_helpers import next_draws
from gltf_builder import CORNERS, UVS
from image_builder import radiance
from scene_helpers import component_of, spawn_camera, spawn_mesh, spawn_sun

SIDE, FOV = 24, 120
PLAIN = {"color": (0.8, 0.4, 0.2), "roughness": 0.6, "metallic": 0.2}
LAYERS = PLAIN | {"ior": 1.8, "specular_strength": 0.6, "specular_color": (1, 0.6, 0.2)}
LAYERS |= {"clearcoat": 0.8, "clearcoat_roughness": 0.4}
LAYERS |= {"sheen": (0.2, 0.8, 0.6), "sheen_roughness": 0.6}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def hemisphere(rings=48):
    """Return directions round +Z that each stand for the same solid angle."""
    z, around = np.meshgrid((np.arange(rings) + 0.5) / rings, np.arange(2 * rings) * np.pi / rings)
    flat = np.sqrt(1 - z * z)
    return np.dstack([flat * np.cos(around), flat * np.sin(around), z]).reshape(-1, 1, 3)


def specular_brdf(v, light, roughness):
    a2, n_h = roughness**4, unit(v + light)[..., 2:]
    value = a2 / (np.pi * (n_h**2 * (a2 - 1) + 1) ** 2)
    for cosine in (light[..., 2:], v[..., 2:]):
        value = value / (cosine + np.sqrt(a2 + (1 - a2) * cosine**2))
    return value


def sheen_brdf(v, light, roughness):
    """KHR_materials_sheen: the Charlie distribution, with its own visibility."""
    alpha, n_l, n_v = roughness**2, light[..., 2:], v[..., 2:]
    rough = np.array([21.5473, 3.82987, 0.19823, -1.9776, -4.32054])
    smooth = np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2

    def fit(x):
        return a / (1 + b * x**c) + d * x + e

    shadows = sum(np.exp(np.where(x < 0.5, fit(x), 2 * fit(0.5) - fit(1 - x))) for x in (n_l, n_v))
    sine2 = (1 - unit(v + light)[..., 2:] ** 2).clip(min=0)
    return (2 + 1 / alpha) * sine2 ** (0.5 / alpha) / (2 * np.pi) / ((1 + shadows) * 4 * n_l * n_v)


def sheen_albedo(cosines, roughness):
    steps, around = np.linspace(0.02, 1, 32), hemisphere()
    v = np.column_stack([np.sqrt(1 - steps**2), 0 * steps, steps])
    table = 2 * np.pi * (sheen_brdf(v, around, roughness) * around[..., 2:]).mean(axis=0)
    return np.interp(cosines, steps, table[:, 0])


def specified(material, v, light, *, by_view=False):
    """Return the BRDF times n.l, for a normal along +Z.

    With `by_view`, only the view decides what sheen leaves, as is usual for light from all round.
    """
    color, tint, sheen = to_working_space(
        [material.color, material.specular_color, material.sheen], linear=True
    )
    grazing = (1 - (v * unit(v + light)).sum(-1, keepdims=True)).clip(min=0) ** 5
    lobe, strength = specular_brdf(v, light, material.roughness), material.specular_strength
    f0 = np.minimum(((material.ior - 1) / (material.ior + 1)) ** 2 * tint, 1)
    fresnel = strength * (f0 + (1 - f0) * grazing)
    dielectric = (1 - fresnel.max(-1, keepdims=True)) * color / np.pi + fresnel * lobe
    metal = (color + (1 - color) * grazing) * lobe
    base = dielectric + (metal - dielectric) * material.metallic
    albedo = np.maximum(
        *(
            sheen_albedo(it[..., 2:], material.sheen_roughness)
            for it in (v, v if by_view else light)
        )
    )
    base = sheen * sheen_brdf(v, light, material.sheen_roughness) + base * (
        1 - sheen.max() * albedo
    )
    coat = specular_brdf(v, light, material.clearcoat_roughness)
    return (base + (coat - base) * coat_share(material, v)) * light[..., 2:]


def coat_share(material, v):
    return material.clearcoat * (0.04 + 0.96 * (1 - v[..., 2:]) ** 5)


def views():
    across = ((np.arange(SIDE) + 0.5) * 2 / SIDE - 1) * np.tan(np.radians(FOV / 2))
    return unit(np.dstack([*np.meshgrid(-across, across), np.ones((SIDE, SIDE))]))


def light_shown(app):
    app.step()
    return app.capture("color")


def texel(*rgba):
    return Image.fromarray(np.uint8([[np.round(np.multiply(rgba, 255))]]))


@pytest.fixture
def wall(open_app):
    """An App whose picture is filled by one quad, and a function that sets its material."""
    app = open_app((SIDE, SIDE), pipeline="hdr", ambient_occlusion=False, bounce=False)
    spawn_camera((0, 0, 1), (0, 0, 0))
    component_of(app.camera, Camera).fov = FOV
    quad = spawn_mesh(scale=3**0.5, mesh=Mesh(CORNERS, [0, 1, 2, 0, 2, 3], uvs=UVS))

    def paint(**fields):
        esper.add_component(quad, material := Material(**fields))
        return material

    return app, paint


def test_direct_light_is_the_extensions_brdf(wall):
    app, paint = wall
    spawn_sun((-2, 0, -1), intensity=0.5, shadow=False)
    for change in ({}, {"ior": 1.1, "sheen_roughness": 0.35}, {"ior": 1e4, "emissive": (1, 1, 1)}):
        material = paint(**LAYERS | change)
        expected = 0.5 * np.pi * specified(material, views(), unit(np.array([2, 0, 1])))
        expected += material.emissive[0] * (1 - coat_share(material, views()))
        assert light_shown(app) == pytest.approx(expected, rel=0.01, abs=1e-3)


@pytest.mark.parametrize("source", ["ambient", "sky"])
def test_even_light_from_all_round_is_the_brdfs_integral(wall, source):
    app, paint = wall
    if source == "ambient":
        app.settings.ambient = 1, 1, 1
    else:
        app.settings.sky = [(1, 1, 1)] * 3
    material = paint(**LAYERS | {"metallic": 0})
    expected = (
        2 * np.pi * specified(material, views()[SIDE // 2], hemisphere(), by_view=True).mean(axis=0)
    )
    # The formulas lose the light that scatters twice, which the engine restores.
    assert light_shown(app)[SIDE // 2] == pytest.approx(expected, abs=0.02)
    paint(**LAYERS | {"color": (1, 1, 1), "specular_color": (1, 1, 1), "sheen": 1})
    assert light_shown(app) == pytest.approx(np.ones((SIDE, SIDE, 3)), abs=0.01)


def test_a_coat_mirrors_a_sun_that_is_too_bright_for_half_floats(wall, tmp_path):
    app, paint = wall
    sky = np.zeros((64, 128, 3))
    sky[31:33, [0, -1]] = 2**22  # behind the camera
    (tmp_path / "sun.hdr").write_bytes(radiance(sky))
    app.settings.sky, app.settings.sky_intensity = tmp_path / "sun.hdr", 1e-4
    irradiance = 1e-4 * 2**22 * (2 * np.pi / 64) ** 2
    material = paint(
        **LAYERS | {"roughness": 1, "metallic": 0, "specular_strength": 0, "clearcoat": 1e-6}
    )
    material.color, material.sheen = (1, 1, 1), 1e-3
    assert light_shown(app) == pytest.approx(np.full((SIDE, SIDE, 3), irradiance / np.pi), rel=0.02)
    material.color, material.clearcoat = (0, 0, 0), 1
    expected = irradiance * specified(material, views(), np.array([0, 0, 1]))
    assert light_shown(app).sum() == pytest.approx(expected.sum(), rel=0.25)


def test_all_the_maps_at_once_equal_their_factors(wall):
    app, paint = wall
    spawn_sun((-2, 0, -1), intensity=0.5, shadow=False)
    paint(**LAYERS)
    expected = light_shown(app)
    maps = {
        "color_map": texel(0.8, 0.4, 0.2),
        "metallic_roughness_map": texel(0, 0.6, 0.2),
        "emissive_map": texel(1, 1, 1),
        "occlusion_map": texel(1, 0, 0).resize((5, 3)),
        "specular_strength_map": texel(0, 0, 0, 0.6),
        "specular_color_map": texel(1, 0.6, 0.2, 0),
        "clearcoat_map": texel(0.8, 0, 0),
        "clearcoat_roughness_map": texel(0, 0.4, 0),
        "clearcoat_normal_map": texel(1, 0, 1),
        "sheen_map": texel(0.2, 0.8, 0.6),
        "sheen_roughness_map": texel(0, 0, 0, 0.6),
    }
    ones = dict.fromkeys(["metallic", "roughness", "clearcoat", "clearcoat_roughness", "sheen"], 1)
    material = paint(ior=1.8, sheen_roughness=1, clearcoat_normal_scale=0, **ones, **maps)
    assert light_shown(app) == pytest.approx(expected, rel=0.01)
    material.clearcoat_normal_scale = 1
    assert np.abs(light_shown(app) - expected).max() > 0.05


def test_a_map_in_the_array_has_its_own_wrapping_and_may_be_a_cameras(wall):
    app, paint = wall
    app.settings.ambient = 1, 1, 1
    stripes = TextureMap(np.uint8([[0, 255]]), scale=(2, 1), magnify="nearest")
    material = paint(color=(0, 0, 0), roughness=0, ior=1e4, specular_color_map=stripes)
    for stripes.wrap, expected in (("repeat", "0101"), ("clamp", "0111"), ("mirror", "0110")):
        assert "".join(f"{it:.0f}" for it in light_shown(app)[12, 3::6, 0]) == expected
    material.specular_color_map = screen = RenderTexture((4, 4))
    app.settings.background = 0, 1, 0
    esper.create_entity(Transform((0, 0, -5)), Camera(target=screen))
    assert light_shown(app)[12, 12] == pytest.approx((0, 1, 0), abs=0.01)


def test_one_large_map_does_not_make_all_the_layers_large():
    assert array_size([(4096, 2048), (512, 4096)]) == (4096, 4096)
    assert array_size([(8192, 8192), *[(1, 1)] * 9]) == (4096, 4096)
    assert array_size([(16384, 1), (1, 16384)]) == (2048, 2048)


def test_only_a_material_that_uses_an_extension_has_its_code(app, gl):
    spawn_camera((0, 0, 9), (0, 0, 0))
    for fields in ({}, {"sheen_map": texel(1, 1, 1)}, {"clearcoat": 0.2}, {"clearcoat": 0.9}):
        spawn_mesh(shading="pbr", **fields)
    draws = next_draws(app, gl, "lit.frag")
    used = [({"CLEARCOAT", "SHEEN", "SPECULAR"} & set(it.features), it.instances) for it in draws]
    assert [it for it in used if it[0]] == [({"CLEARCOAT"}, 2)]
