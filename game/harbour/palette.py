"""The harbour's materials, and the folders of its textures and sounds."""

from collections.abc import Iterable
from pathlib import Path

from engine import Material

ASSETS = Path(__file__).parents[2] / "assets"
SOUNDS = ASSETS / "sounds"


class Palette:
    def __init__(self) -> None:
        self.bricks = textured("bricks", 0.62, roughness=0.9)
        self.limewash = limewashed("#ffffff")
        self.cobbles = textured("cobbles", 0.5, roughness=0.8)
        self.concrete = Material(color_map=ASSETS / "concrete.jpg", uv_scale=0.25, roughness=0.6)
        self.timber = Material(color_map=ASSETS / "floorboards.jpg", uv_scale=0.5)
        self.iron = Material(color="#41464d", roughness=0.45)
        self.brass = Material(color="#c9a055", roughness=0.35, metallic=0.5)
        self.crate = Material("phong", color_map=ASSETS / "crate.jpg", shininess=48)
        self.crate.specular_map = ASSETS / "crate_specular.jpg"


def textured(name: str, repeats: float, *, roughness: float, color: str = "#ffffff") -> Material:
    material = Material(color=color, uv_scale=repeats, roughness=roughness)
    material.color_map, material.normal_map = ASSETS / f"{name}.jpg", ASSETS / f"{name}_normal.jpg"
    return material


def limewashed(color: str) -> Material:
    """Return painted bricks, which bounce several times as much light as bare ones."""
    material = textured("bricks", 0.62, roughness=0.9, color=color)
    material.color_map = ASSETS / "limewash.jpg"
    return material


def painted_steel(color: str) -> Material:
    return textured("steel", 0.45, roughness=0.5, color=color)


def cut_out(picture: str, repeats: tuple[float, float] = (1, 1)) -> Material:
    return Material(
        color_map=ASSETS / picture, uv_scale=repeats, alpha_mode="mask", double_sided=True
    )


def glowing(color: str | Iterable[float], strength: float) -> Material:
    return Material("unlit", color=(0, 0, 0), emissive=color, emissive_strength=strength)
