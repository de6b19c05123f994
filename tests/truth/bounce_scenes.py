"""Matte scenes that are lit mostly by light that has bounced, or by the sky."""

import copy
from typing import Any

import numpy as np
from PIL import Image
from pyglm import glm

from truth.scenes import Entity, Vector, aimed, camera, turn

Scene = dict[str, Any]
Opening = tuple[float, float, float, float]  # from and to along the wall; bottom and top
WHITE, RED, GREEN, BLUE, SAND = "#d8d8d8", "#d0453a", "#4fb35a", "#4a72d0", "#c9b08a"
SKY = "#a8c4f0"


def box(low: Vector, high: Vector, color: str = WHITE, yaw: float = 0, **material: Any) -> Entity:
    centre = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
    scale = [abs(b - a) for a, b in zip(low, high, strict=True)]
    return {
        "Transform": {"position": centre, "rotation": turn(yaw), "scale": scale},
        "MeshRef": {"mesh": "cube"},
        "Material": {"shading": "phong", "color": color, "specular": [0, 0, 0], **material},
        "ShadowCaster": {},
    }


def wall(
    axis: str, at: float, span: tuple[float, float], color: str = WHITE,
    opening: Opening | None = None, height: float = 3, thickness: float = 0.1,
) -> list[Entity]:  # fmt: skip
    """A wall across ``axis``, in up to four pieces round its opening."""
    start, end = span
    pieces = [(start, end, 0, height)]
    if opening:
        a, b, bottom, top = opening
        pieces = [
            (start, a, 0, height),
            (b, end, 0, height),
            (a, b, 0, bottom),
            (a, b, top, height),
        ]
    near, far = at - thickness / 2, at + thickness / 2
    return [
        box((near, y0, a), (far, y1, b), color)
        if axis == "x"
        else box((a, y0, near), (b, y1, far), color)
        for a, b, y0, y1 in pieces
        if y1 > y0
    ]


def room(
    x: float, z: float, left: str = WHITE, right: str = WHITE, back: str = WHITE,
    floor: str = WHITE, window: Opening | None = None,
) -> list[Entity]:  # fmt: skip
    """3 m high, out to +-x and +-z. The window is in the right wall."""
    return [
        box((-x - 0.05, -0.1, -z - 0.05), (x + 0.05, 0, z + 0.05), floor),
        box((-x - 0.05, 3, -z - 0.05), (x + 0.05, 3.1, z + 0.05)),
        *wall("x", -x, (-z, z), left),
        *wall("x", x, (-z, z), right, window),
        *wall("z", -z, (-x, x), back),
        *wall("z", z, (-x, x)),
    ]


def lamp(
    kind: str, position: Vector, direction: Vector, intensity: float, angle: float = 0
) -> Entity:
    light: dict[str, Any] = {"kind": kind, "intensity": intensity}
    if kind != "directional":
        light["attenuation"] = [0, 0, 1]
    if kind == "spot":
        light |= {"inner_angle": angle, "outer_angle": angle}
    return aimed(position, direction) | {"LightComponent": light, "ShadowCaster": {}}


def scene(*entities: Entity, sky: float = 0) -> Scene:
    settings: dict[str, Any] = {"background": [0, 0, 0], "ambient": [0, 0, 0], "bloom": 0}
    if sky:
        settings |= {"sky": [SKY] * 3, "sky_intensity": sky}
    return {"version": 1, "settings": settings, "entities": list(entities)}


def ball(centre: Vector, radius: float, color: str = WHITE, **material: Any) -> Entity:
    low, high = np.subtract(centre, radius).tolist(), np.add(centre, radius).tolist()
    return box(low, high, color, **material) | {"MeshRef": {"mesh": "sphere"}}


def sheet(centre: Vector, width: float, depth: float, **material: Any) -> Entity:
    """A level plane that is drawn from both sides."""
    entity = box((0, 0, 0), (width, 1, depth), "#ffffff", double_sided=True, **material)
    entity["Transform"]["position"] = list(centre)
    return entity | {"MeshRef": {"mesh": "plane"}}


def moved(original: Scene, yaw: float = 0, pitch: float = 0, offset: Vector = (0, 0, 0)) -> Scene:
    """The same scene, camera and all, turned about the origin and then shifted."""
    result = copy.deepcopy(original)
    rotation = glm.dquat(*turn(yaw)) * glm.dquat(*turn(pitch, (1, 0, 0)))
    for entity in result["entities"]:
        pose = entity["Transform"]
        pose["position"] = list(rotation * glm.dvec3(*pose["position"]) + glm.dvec3(*offset))
        turned = rotation * glm.dquat(*pose["rotation"])
        pose["rotation"] = [turned.w, turned.x, turned.y, turned.z]
    return result


def squares(inner: tuple[int, ...], outer: tuple[int, ...], count: int) -> Image.Image:
    """A chequered image, which looks the same however it is turned or flipped."""
    is_inner = np.indices((count, count)).sum(axis=0) % 2 == 0
    texels = np.where(is_inner[..., None], inner, outer).astype(np.uint8)
    return Image.fromarray(texels.repeat(32, axis=0).repeat(32, axis=1))


IMAGES = {
    "rug.png": squares((215, 60, 40), (230, 190, 60), 3),
    "stained.png": squares((255, 255, 255), (40, 120, 255), 3),
    "lattice.png": squares((0, 0, 0, 0), (200, 200, 200, 255), 7),
}
AHEAD = (0, 0, -1)
CRATES = [
    box((-1.2, 0, -1.3), (-0.2, 1.8, -0.3), yaw=20),
    box((0.3, 0, -0.2), (1.2, 0.9, 0.7), yaw=-18),
]
GROUND = box((-20, -0.3, -20), (20, -0.1, 20), SAND)
INSIDE = camera((-1.6, 1.6, 3.6), (0.25, -0.12, -1), fov=65)

SCENES: dict[str, Scene] = {
    "coloured-walls": scene(
        camera((0, 1.5, 3.3), AHEAD, fov=55), lamp("point", (0.2, 2.3, 0.6), AHEAD, 0.7),
        *room(2, 3.5, left=RED, right=GREEN), *CRATES,
    ),
    "flashlight": scene(
        INSIDE, lamp("spot", (-1.35, 1.35, 3.6), (0.3, 0.02, -1), 70, angle=15),
        *room(3, 4, back=RED), box((-2.2, 0, -0.8), (-1.3, 1.2, 0.1), yaw=25),
    ),
    "window": scene(
        INSIDE, lamp("directional", (0, 0, 0), (-1, -0.7, -0.25), 4), GROUND,
        *room(3, 4, floor=SAND, window=(-1.5, 0.7, 0.9, 2.4)), CRATES[0], sky=2,
    ),
    "sealed": scene(
        INSIDE, lamp("directional", (0, 0, 0), (-1, -0.7, 0.4), 4), GROUND,
        lamp("point", (-2, 0.5, -2.6), AHEAD, 0.05), *room(3, 4), *CRATES, sky=2,
    ),
    "lamp-behind-wall": scene(
        INSIDE, lamp("point", (2, 1.8, -1), AHEAD, 4), *room(3, 4), *wall("x", 0.93, (-4, 4)),
    ),
    "doorway": scene(
        INSIDE, lamp("point", (2, 2.2, 1.5), AHEAD, 5), *room(3, 4, right=BLUE),
        *wall("x", 0.93, (-4, 4), opening=(-2, -0.9, 0, 2.1)),
    ),
    "glowing-panel": scene(
        INSIDE, *room(3, 4), *CRATES,
        box((0.3, 0.8, -3.9), (2.3, 2, -3.85), "#000000", emissive="#ffc070", emissive_strength=5),
    ),
    "arcade": scene(
        camera((-1.2, 1.6, 7), (0.2, -0.05, -1), fov=65), GROUND,
        lamp("directional", (0, 0, 0), (-0.5, -1, -0.2), 1), box((-3, 3, -9), (1, 3.3, 9)),
        box((-3.2, -0.1, -9), (-3, 3.3, 9), RED),
        *(box((0.5, -0.1, z), (0.9, 3, z + 0.4)) for z in range(-9, 9, 3)), sky=1,
    ),
}  # fmt: skip

_TABLE = [
    box((-0.7, 0.72, -0.45), (0.7, 0.75, 0.45), SAND),
    *(box((x, 0, z), (x + 0.05, 0.72, z + 0.05), SAND) for x in (-0.65, 0.6) for z in (-0.4, 0.35)),
    box((-0.3, 0.75, -0.25), (-0.26, 1.0, 0.05), RED, yaw=15),
    box((0.05, 0.75, -0.2), (0.3, 0.8, 0), BLUE, yaw=-20),
    box((0.08, 0.8, -0.18), (0.28, 0.83, -0.02), yaw=10),
    ball((-0.1, 0.8, 0.08), 0.05), ball((0.22, 0.78, 0.15), 0.03, GREEN),
]  # fmt: skip
_HOUSES = [
    box((side * 4, -0.1, z), (side * 12, 7 + 3 * (i % 3), z + 9),
        (WHITE, RED, SAND)[(i + side) % 3])
    for side in (-1, 1)
    for i, z in enumerate(range(-50, 10, 10))
]  # fmt: skip
_COOKIE = lamp("spot", (0, 2.8, 0), (-0.3, -1, -0.6), 9, angle=30)
_COOKIE["LightComponent"]["cookie"] = "stained.png"

SCENES |= {
    "tabletop": scene(
        camera((0.1, 1.1, 0.65), (-0.15, -0.5, -1), fov=45), *room(2.5, 2.5), *_TABLE,
        box((-0.7, 0.75, -0.45), (0.7, 1.4, -0.43)), box((0.45, 0.75, -0.4), (0.47, 1.3, 0.4)),
        lamp("spot", (0, 1.3, 0.2), (1, -0.4, -0.3), 1.2, angle=22),
    ),
    "street": scene(
        camera((1, 1.7, 8), (-0.1, 0.1, -1), fov=65),
        box((-60, -0.3, -60), (60, -0.1, 60), "#909090"),
        lamp("directional", (0, 0, 0), (-1, -0.8, -0.3), 1.2), *_HOUSES,
        box((1.5, 2.6, -4), (4, 2.7, 2), GREEN), box((-3, -0.1, -3), (-1.3, 1.4, 1), BLUE), sky=0.6,
    ),
    "turned-window": moved(SCENES["window"], yaw=37, pitch=11),
    "far-doorway": moved(SCENES["doorway"], yaw=-62, offset=(40_000.3, 900.7, -25_000.1)),
    "thin-walls": moved(scene(
        INSIDE, *room(3, 4), lamp("point", (1.2, 1.5, 0), AHEAD, 8),
        *wall("x", 0.4, (-4, 4), thickness=0.005), lamp("point", (-2, 2, -2), AHEAD, 0.12),
    ), yaw=20),
    "curved": scene(
        INSIDE, *room(3, 4, left=GREEN), lamp("spot", (0, 1.5, 1), (0.5, 1, -0.6), 7, angle=25),
        ball((-1.2, 0.8, -0.6), 0.8), ball((0.6, 0.5, 0.2), 0.5, RED), ball((1.5, 1.2, -2.4), 1.2),
        ball((-0.4, 0.1, 0.9), 0.1, "#000000", emissive="#80c0ff", emissive_strength=30),
    ),
    "rug-and-cookie": scene(
        INSIDE, *room(3, 4), _COOKIE, sheet((0, 0.01, -1), 5, 5, color_map="rug.png"), CRATES[1],
    ),
    "lattice-roof": scene(
        INSIDE, *(room(3, 4, left=RED)[:1] + room(3, 4, left=RED)[2:]), CRATES[0],
        sheet((0, 3, 0), 6.1, 8.1, color_map="lattice.png", alpha_mode="mask"), sky=1.5,
    ),
}  # fmt: skip
