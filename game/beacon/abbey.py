"""Builds the drowned abbey. It is built at each start, and is in no save."""

import random
from pathlib import Path

from engine import App, Collider, LightComponent, Material, RigidBody, Transient, Vector, turned

ASSETS = Path(__file__).parents[2] / "assets"
SOUNDS, WANDERER = ASSETS / "sounds", ASSETS / "wanderer.glb"
CELL = 3  # metres
NORTH = turned(180)  # for a model, whose front is +Z

# North is up. On the paving: # wall, - | arch, o pillar, T tower, f fire, F high fire, s shade,
# b bridge, c crate, @ start. In the sea: A great arch, and : a stone that only the lantern shows.
MAP = """
~~~~~~~..T.~~~~
~~A~~~~of.o~~~~
~~~~~::::~~~~~~
~~~~~:~~~~~~~A~
~~~~~:::::~~~~~
~~~#-#-#~:~~~~~
~~~|f..s#.#~~~~
~~~|.o.os.|~~A~
~A~|....os|~~~~
~~~#--..-#~~~~~
~~~~~~~~~~~~~~~
~~~~~~~~~~~~~~~
~~~~~o.b.o~~~~~
~~~#--...--#~~~
~~~|s....os|~A~
~~~|.o.F.c.|~~~
~A~|....#f.|~~~
~~~#--.-#--#~~~
~~~~~|.f|~~~~~~
~~~~~o..o~~~~~~
~~~~~~@.~~~~~~~
"""


def places(marks: str) -> list[Vector]:
    """Return the middle of each cell that has one of these marks, from north to south."""
    cells = ((x, z, mark) for z, row in enumerate(MAP.split()) for x, mark in enumerate(row))
    return [Vector(CELL * x, 0, CELL * z) for x, z, mark in cells if mark in marks]


def build(app: App) -> None:
    app.settings.sky, app.settings.ambient = ASSETS / "twilight.png", (0.12, 0.14, 0.2)
    app.settings.fog_color, app.settings.fog_density = "#3a4670", 0.0025
    root, chance = app.spawn(Transient()), random.Random(1)
    app.spawn(LightComponent("directional", "#a9c1ff", 0.35), parent=root, look_at=(5, -4, 7))
    sea = Material(color="#04101c", roughness=0.12, shader=ASSETS / "shaders/sea.glsl")
    sea.params["ripples"] = ASSETS / "water_normal.jpg"
    app.spawn("plane", sea, parent=root, position=(0, -0.7, 0), scale=900, shadow=False)
    app.play(SOUNDS / "water.flac", loop=True, volume=0.15)
    stone = Material(color="#b5ad9c", shader=ASSETS / "shaders/masonry.glsl")
    ivy = Material(color_map=ASSETS / "leaves.png", alpha_mode="mask", double_sided=True)

    def block(at: Vector, *size: float, shape: str = "cube", on: int = root) -> None:
        solid = Collider(layer="column" if size[0] < 2 else "default")  # the camera passes those
        middle = at + Vector(0, size[1] / 2, 0)
        app.spawn(shape, stone, solid, parent=on, position=middle, scale=size)

    def arch(at: Vector, turn: float, scale: float = 1) -> None:
        frame = app.spawn(parent=root, position=at, rotation=turned(turn), scale=scale)
        for x in (-1.5, 1.5):
            block(Vector(x, -1, 0), 0.6, 4.2, 0.6, on=frame)
            block(Vector(x, 2.9, 0), 0.8, 0.2, 0.8, on=frame)
        for degrees in range(10, 180, 20):
            spin, size = turned(degrees, (0, 0, 1)), (0.5, 0.6, chance.uniform(0.55, 0.7))
            at = Vector(0, 3.1, 0) + spin * (1.5, 0, 0)
            app.spawn("cube", stone, parent=frame, position=at, rotation=spin, scale=size)
            if chance.random() < 0.4:
                lean = [chance.gauss(0, 1) for _ in range(4)]
                app.spawn("plane", ivy, parent=frame, position=at, rotation=lean, scale=1.7)

    for at in places(".#-|oTfFsbc@"):
        block(at - Vector(0, 2, 0), CELL, 2, CELL)
    for at in places("#"):
        block(at, 2.4, chance.uniform(5, 7), 2.4)
    for at in places("o"):
        block(at, 1.3, 0.4, 1.3)
        block(at, 0.9, chance.uniform(2, 5), 0.9, shape="cylinder")
    block(places("F")[0], 0.9, 1.6, 0.9)
    for at in places("-|"):
        arch(at, 90 * (at in places("|")))
    for at in places("A"):
        arch(at - Vector(0, 2, 0), chance.uniform(-40, 40), scale=chance.uniform(2, 3))
    arch(places("b")[0] + Vector(0, 0, 0.6), 0, scale=1.35)
    for tier in range(4):
        width = 3.6 - 0.4 * tier
        block(places("T")[0] + Vector(0, 4 * tier, 0), width, 4, width, shape="cylinder")
        block(places("T")[0] + Vector(0, 4 * tier + 4, 0), width + 0.5, 0.3, width + 0.5)
    crate = Material(color_map=ASSETS / "crate.jpg"), RigidBody(upright=True)  # a retry resets it
    app.spawn("cube", *crate, parent=root, position=places("c")[0] + Vector(0, 0.5, 0))

    glow = Material("unlit", opacity=0, shader=ASSETS / "shaders/glimmer.glsl", params={"reach": 0})
    way = app.spawn(glow, parent=root, position=(0, -0.1, 0), name="stones")
    for at in places(":"):
        size = CELL, 0.2, CELL
        app.spawn("cube", glow, Collider(), parent=way, position=at, scale=size, shadow=False)
