"""The flashlight shines through stained glass, which colours its beam in the fog and the floor."""

import numpy as np

from engine import App, Camera, FirstPerson, Flashlight, LightComponent, Material, Mesh, turned

PANES = ("#ff5040", "#ffd060", "#50e090", "#6090ff") * 3


def disc(sides: int = 64) -> Mesh:
    """Return a disc of radius 1 that faces +Z, with a picture spread over it."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)])
    fan = [(0, index, index + 1) for index in range(1, sides - 1)]
    return Mesh(rim, fan, uvs=0.5 + rim[:, :2] * (0.5, -0.5))


def setup(app: App) -> None:
    app.settings.quality = "high"  # low quality has no light in the fog
    app.settings.ambient, app.settings.fog_density = "#23283a", 0.04
    app.spawn(Camera(fov=40), FirstPerson(fly=True), position=(0, 4.2, 5.5), look_at=(0, 0, -1.3))
    torch = LightComponent("spot", "#fff4e4", 16, inner_angle=15.8, outer_angle=16.7, scatter=0.7)
    app.spawn(torch, Flashlight(offset=(-2.1, 0.7, -3.3)))  # held well aside, to show the beam
    floor = Material(color_map="../../assets/cobbles.jpg", uv_scale=16)
    floor.normal_map = "../../assets/cobbles_normal.jpg"
    app.spawn("plane", floor, scale=40)

    # The map's black is the lead, which lets nothing through.
    rose = Material(color_map="../../assets/rose_window.png", transmission=0.96, roughness=0.15)
    rose.double_sided = True
    app.spawn(disc(), rose, position=(-2.1, 2.37, 1.2), rotation=turned(-20, (1, 0, 0)), scale=0.44)
    iron = Material(color="#26262b", roughness=0.5)
    app.spawn("cylinder", iron, position=(-2.1, 4.75, 1.05), scale=(0.02, 4, 0.02))

    # A lantern of rough glass, which glows with the flame behind it.
    flame = LightComponent(color="#fff0dc", intensity=3, range=4.5, size=0.02)
    lantern = app.spawn(position=(1.7, 0, 0.3))
    app.spawn(flame, parent=lantern, position=(0, 0.7, 0))
    app.spawn("cone", iron, parent=lantern, position=(0, 1.2, 0), scale=(0.9, 0.3, 0.9))
    app.spawn("cylinder", iron, parent=lantern, position=(0, 0.05, 0), scale=(0.85, 0.1, 0.85))
    for index, color in enumerate(PANES):
        side = app.spawn(parent=lantern, rotation=turned(360 * index / len(PANES)))
        pane = Material(color=color, transmission=1, roughness=0.5)
        app.spawn("cube", pane, parent=side, position=(0, 0.58, 0.37), scale=(0.2, 0.96, 0.01))
        app.spawn("cube", iron, parent=side, position=(0.1, 0.58, 0.37), scale=(0.03, 0.96, 0.03))
