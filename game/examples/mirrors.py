"""A wet floor, a mirror and chrome in a closed room. Nothing is placed for the reflections."""

import numpy as np
from PIL import Image

from engine import App, Camera, FirstPerson, LightComponent, Material


def puddles() -> Image.Image:
    """Return a metallic-roughness map of smooth patches in rough stone."""
    noise = Image.fromarray(np.random.default_rng(3).random((9, 9), np.float32))
    height = np.asarray(noise.resize((256, 256), Image.Resampling.BICUBIC))
    roughness = np.interp(height, (0.55, 0.8), (0.1, 0.5))
    return Image.fromarray((roughness[..., None] * (0, 255, 0)).astype(np.uint8))


def setup(app: App) -> None:
    app.settings.ambient = 0, 0, 0
    app.spawn(Camera(fov=48), FirstPerson(), position=(1.2, 1.3, 3.6), look_at=(-0.3, 0.7, -2))
    floor = Material(color="#3c3d42", roughness=1, metallic_roughness_map=puddles())
    app.spawn("plane", floor, scale=(8, 1, 10))
    for color, position, scale in (
        ("#d8d2c6", (0, 3.3, 0), (8, 0.2, 10)),
        ("#b5483a", (-4, 1.6, 0), (0.2, 3.4, 10)),
        ("#d8d2c6", (4, 1.6, 0), (0.2, 3.4, 10)),
        ("#35505e", (0, 1.6, -4), (8, 3.4, 0.2)),
        ("#d8d2c6", (0, 1.6, 5), (8, 3.4, 0.2)),
    ):
        app.spawn("cube", Material(color=color), position=position, scale=scale)

    brass = Material(color="#e0b060", metallic=1, roughness=0.3)
    mirror = Material(color="#f2f4f4", metallic=1, roughness=0)
    app.spawn("cube", brass, position=(0.3, 1.45, -3.88), scale=(3.2, 2.3, 0.06))
    app.spawn("cube", mirror, position=(0.3, 1.45, -3.87), scale=(3, 2.1, 0.06))
    lacquer = Material(color="#1d6b4a", clearcoat=1, clearcoat_roughness=0.03)
    balls = (mirror, -1.3, -1, 1.2), (brass, 0, 0, 0.6), (lacquer, 1.7, -1, 0.8)
    for material, x, z, size in balls:
        app.spawn("sphere", material, position=(x, size / 2, z), scale=size)
    for place in ((-3, 0.45, -2.6), (-1.6, 0.45, 4.2), (-0.6, 0.45, 4.3), (-1.2, 1.35, 4.3)):
        app.spawn("cube", Material(color="#b08a58"), position=place, scale=0.9)

    for color, across, along in (
        ("#ffc98a", -2.4, -3.3),
        ("#9ccfff", 2.8, -3.3),
        ("#ffe2bd", 0.8, 4),
    ):
        bulb = Material(color=(0, 0, 0), emissive=color, emissive_strength=10)
        light = LightComponent("point", color, 1.6, attenuation=(0.5, 0, 0.6))
        app.spawn("sphere", bulb, light, position=(across, 2.1, along), scale=0.28)
