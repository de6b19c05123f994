"""A shader's `vertex` function makes waves of a flat grid, and `material` adds the ripples."""

import numpy as np

from engine import App, Camera, FirstPerson, LightComponent, Material, Mesh, Transform


def grid(side: int) -> Mesh:
    """Return a level grid that is fine near its middle, and reaches 300 metres."""
    steps = 1.5 * np.sinh(np.linspace(-6, 6, side))
    x, z = np.meshgrid(steps, steps)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    indices = corners + np.array([0, side, 1, 1, side, side + 1])
    return Mesh(np.column_stack([x.ravel(), 0 * x.ravel(), z.ravel()]), indices.ravel())


def setup(app: App) -> None:
    app.settings.sky = ("#3f74b8", "#ffd2a6", "#27485c")
    app.settings.ambient, app.settings.ambient_occlusion = (0, 0, 0), False
    camera, sun = Transform(position=(0, 1.7, 6)), Transform()
    camera.look_at((0, 0.5, -2))
    sun.look_at((-0.4, -0.3, 1))
    app.spawn(camera, Camera(fov=45), FirstPerson(fly=True))
    app.spawn(sun, LightComponent("directional", "#ffdcae", 1.6))

    sea = Material(color="#06304a", roughness=0.14, shader="../../assets/shaders/water.glsl")
    sea.params["height"] = 0.11
    app.spawn(grid(100), sea, shadow=False)

    wood = Material(color="#7a5a40", roughness=0.9)
    for step in range(7):
        for x in (-3.2, -1.8):
            app.spawn("cylinder", wood, position=(x, 0, 1 - 2 * step), scale=(0.2, 2.2, 0.2))
    for step in range(40):
        app.spawn("cube", wood, position=(-2.5, 0.7, 1.2 - 0.32 * step), scale=(1.7, 0.06, 0.28))
