"""Scenes of mirrors, glossy surfaces and glass."""

from typing import Any

from truth.bounce_scenes import (
    AHEAD,
    BLUE,
    GREEN,
    GROUND,
    INSIDE,
    RED,
    SAND,
    Scene,
    ball,
    box,
    lamp,
    room,
    scene,
)
from truth.scenes import Entity, camera


def finished(entity: Entity, roughness: float, **fields: Any) -> Entity:
    """The same mesh and colour, with "pbr" shading."""
    color = entity["Material"]["color"]
    return entity | {"Material": {"color": color, "roughness": roughness, **fields}}


def glowing(entity: Entity, color: str, strength: float) -> Entity:
    glow = {"color": "#000000", "emissive": color, "emissive_strength": strength}
    return entity | {"Material": entity["Material"] | glow}


_FLOOR, *_WALLS = room(3, 4, left=RED, back=BLUE, floor="#505050")
_PANE = box((0, 0, 0), (2.4, 1, 2.2), "#d8f0e0", double_sided=True) | {"MeshRef": {"mesh": "plane"}}
_PANE["Transform"] |= {"position": [0, 1.1, 0], "rotation": [0.5**0.5, 0.5**0.5, 0, 0]}

SCENES: dict[str, Scene] = {
    "wet-floor": scene(
        camera((-1, 0.9, 3.6), (0.2, -0.15, -1), fov=55), finished(_FLOOR, 0.2), *_WALLS,
        box((-1.6, 0, -1.3), (-0.6, 1.2, -0.3), SAND, yaw=20), ball((1.2, 0.5, 0), 0.5, GREEN),
        glowing(box((0, 1, -3.9), (1.6, 1.8, -3.85)), "#ffc070", 3),
        glowing(ball((1.9, 1.2, -1.5), 0.12), "#80c0ff", 12),
        lamp("point", (0, 2.4, 1.5), AHEAD, 1.2),
    ),
    "mirror": scene(
        camera((-0.5, 1.5, -1), (0.1, -0.1, -1), fov=60), *room(3, 4, left=RED, right=GREEN),
        finished(box((-2, 0.3, -3.95), (2, 2.6, -3.9), "#f0f0f0"), 0, metallic=1),
        box((-1.8, 0, 0.5), (-0.8, 1.8, 1.5), BLUE, yaw=20), ball((1, 0.6, 0), 0.6, SAND),
        finished(ball((1.3, 0.4, -2.9), 0.4, "#f0f0f0"), 0, metallic=1),
        lamp("spot", (0.3, 2.8, 0.4), (0, -1, 0.2), 4, angle=55),
    ),
    "metals-indoors": scene(
        INSIDE, GROUND, *room(3, 4, left=RED, floor=SAND, window=(-1.5, 0.7, 0.9, 2.4)),
        finished(ball((-2, 0.7, 0.4), 0.7, "#f0f0f0"), 0.03, metallic=1),
        finished(ball((-0.5, 0.7, 0.2), 0.7, "#ffd27a"), 0.25, metallic=1),
        finished(ball((1, 0.7, 0.6), 0.7, "#e0e0e0"), 0.45, metallic=1),
        finished(box((-1.5, 0.2, -3.9), (2.5, 2.8, -3.85), "#c0c0c0"), 0.3, metallic=1), sky=5,
    ),
    "shop-window": scene(
        camera((1.9, 1.4, 2.6), (-0.7, -0.1, -1), fov=55),
        *room(3, 4, back="#303030", left="#606060"),
        finished(_PANE, 0, transmission=1), box((-1.6, 0, -1.8), (-0.8, 0.9, -1), RED, yaw=15),
        glowing(box((-2.9, 0.8, 1.6), (-2.85, 2, 3.4)), "#ffe0b0", 6),
        box((-1.1, 0, 0.7), (-0.6, 0.7, 1.2), GREEN),
    ),
}  # fmt: skip
