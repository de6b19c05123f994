"""10,000 blades sway in one draw call, and their shadows on the path sway with them."""

import math
import random

from engine import App, Camera, FirstPerson, LightComponent, Material, Mesh, Transform, turned

# Each row of a blade: its height, and half its width.
ROWS = ((0, 0.016), (0.4, 0.014), (0.75, 0.009), (1, 0.001))


def blade() -> Mesh:
    positions = [(side * half, y, 0.2 * y * y) for y, half in ROWS for side in (-1, 1)]
    indices = [2 * row + corner for row in range(3) for corner in (0, 1, 2, 2, 1, 3)]
    return Mesh(positions, indices, uvs=[(0, y) for _, y, _ in positions])


def setup(app: App) -> None:
    app.settings.sky = ("#5b93d6", "#f3e6cf", "#5a6338")
    app.settings.ambient, app.settings.ambient_occlusion = (0, 0, 0), False
    app.settings.bounce = False  # rays do not hit what a shader moves
    camera, sun = Transform(position=(0.1, 1.5, 4.2)), Transform()
    camera.look_at((0, 0, 1.1))
    sun.look_at((1, -0.75, 0.45))
    app.spawn(camera, Camera(fov=40, far=80), FirstPerson(fly=True))
    app.spawn(sun, LightComponent("directional", "#ffe9c4", 1.6))
    app.spawn("plane", Material("phong", "#b8a27c", specular=(0, 0, 0)), scale=200, shadow=False)

    mesh, dice = blade(), random.Random(1)
    grass = Material(
        "phong", "#2c5a22", double_sided=True, shader="../../assets/shaders/grass.glsl"
    )
    for _ in range(10_000):
        z = 3 - 15 * dice.random() ** 1.8
        from_path = dice.choice((-1, 1)) * (0.55 + (4.4 - z) * 0.6 * dice.random())
        position = (from_path + 0.6 * math.sin(0.6 * z - 1), 0, z)
        scale = (1.3 - 0.15 * z, dice.uniform(0.3, 0.65), 1)
        app.spawn(Transform(position, turned(dice.uniform(0, 360)), scale), mesh, grass)
