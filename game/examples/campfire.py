"""Flames, smoke, sparks and fireflies, all as particles. Space stokes the fire."""

import math

from engine import App, Camera, Label, LightComponent, Material, Particles, turned

UP = turned(90, (1, 0, 0))  # An emitter points along its -Z.
HEARTH = (0, 0.15, 0)
TREES = [(-3.4, -2.5), (-5.5, -7), (4.2, -3.5), (-1.9, -9), (2.6, -11), (7.5, -9), (-10, -13)]


def build_camp(app: App) -> None:
    app.settings.sky = "#050a1c", "#1c2c4c", "#101a2c"
    app.settings.fog_color, app.settings.fog_density = "#16223c", 0.04
    app.spawn(Camera(fov=40), position=(0, 1.2, 4.6), look_at=(0.25, 1.05, 0))
    app.spawn("plane", Material(color="#4a4d38", roughness=1), scale=400)
    stone, wood = Material(color="#77736e"), Material(color="#3c2a20")
    for index in range(11):
        x, z = math.sin(index * math.tau / 11), math.cos(index * math.tau / 11)
        shape = 0.32, 0.18 + index % 3 * 0.03, 0.26
        app.spawn("sphere", stone, position=(0.6 * x, 0.04, 0.6 * z), scale=shape)
    for degrees in range(10, 360, 120):
        lean = turned(degrees) * turned(72, (1, 0, 0))
        app.spawn("cylinder", wood, position=HEARTH, rotation=lean, scale=(0.1, 0.85, 0.1))
    for x, z in TREES:
        app.spawn("cylinder", wood, position=(x, 5, z), scale=(0.4, 10, 0.4))
    sign = app.spawn(position=(1.8, 1, -0.6), rotation=turned(-35))
    app.spawn("cube", wood, parent=sign, position=(0, -0.4, -0.06), scale=(0.08, 1.2, 0.08))
    app.spawn("cube", Material(color="#5c432c"), parent=sign, scale=(1, 0.3, 0.04))
    words = Label("Home 2 km", 0.16, billboard=False, lit=True, outline=False)
    app.spawn(words, parent=sign, position=(0, 0, 0.025))


def setup(app: App) -> None:
    build_camp(app)
    app.overlay.keys = False
    glow = LightComponent(color="#ffb070", intensity=4, attenuation=(1, 0, 0.4), scatter=0.05)
    app.spawn(glow, position=(0, 0.7, 0))

    flames = Particles(rate=380, lifetime=(0.45, 0.95), speed=(0.1, 0.4), gravity_scale=-0.22)
    flames.shape, flames.extent, flames.turbulence = "disc", (0.46, 0.46, 0), 0.12
    flames.size, flames.stretch = (0.16, 0.17, 0.09, 0.01), 0.2
    flames.color = "#ffd27a00", "#ffa038", "#ff5a14", "#c0200000"
    flames.blend, flames.intensity = "add", 0.5

    smoke = Particles(rate=16, lifetime=(3.5, 5), speed=0.8, spread=14, lit=True, turbulence=0.4)
    smoke.acceleration, smoke.drag = (-0.2, 0.3, 0), 0.6
    smoke.size, smoke.size_variation = (0.2, 0.9, 1.6), 0.5
    smoke.color = "#8090a800", "#8090a820", "#8090a81c", "#8090a800"

    sparks = Particles(rate=45, lifetime=(0.8, 2), speed=(0.8, 2.2), spread=25, turbulence=0.4)
    sparks.size, sparks.stretch, sparks.drag = 0.012, 0.03, 0.5
    sparks.color, sparks.blend, sparks.intensity = ("#ffd890", "#ff7a20", "#ff300000"), "add", 7
    app.input.on_press("space", lambda: sparks.emit(200), "stoke the fire")

    for emitter in (flames, smoke, sparks):
        emitter.prewarm = True
        app.spawn(emitter, position=HEARTH, rotation=UP)

    fireflies = Particles(rate=22, lifetime=4, speed=0, turbulence=0.6, extent=(14, 2, 8))
    fireflies.size, fireflies.color = 0.05, ("#c8ff6000", "#c8ff60", "#c8ff6000")
    fireflies.blend, fireflies.intensity, fireflies.prewarm = "add", 3, True
    app.spawn(fireflies, position=(0, 1.3, -5))
