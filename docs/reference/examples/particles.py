"""Examples for particles, sprites and labels. Each docstring lists the entries that show it."""

from PIL import Image

from engine import Label, Particles, Sprite, turned


def emit_smoke(app):
    """Particles"""
    smoke = Particles(rate=20, lifetime=(3, 4), speed=0.8, spread=15, lit=True, seed=1, limit=100)
    smoke.shape, smoke.extent, smoke.prewarm = "disc", (0.5, 0.5, 0), True
    smoke.acceleration, smoke.drag, smoke.turbulence = (0.3, 0, 0), 0.5, 0.2
    smoke.size, smoke.size_variation, smoke.fade_distance = (0.2, 1.5), 0.3, 0.4
    smoke.color = "#ffffff00", "#ffffff60", "#ffffff00"
    smoke.image, smoke.sheet, smoke.fps = Image.new("RGBA", (64, 64), "white"), (2, 2), 8
    smoke.angle, smoke.spin = (0, 360), (-20, 20)
    app.spawn(smoke, rotation=turned(90, (1, 0, 0)))

    sparks = Particles(burst=40, despawn=True, spread=180, gravity_scale=1, inherit_velocity=0.5)
    sparks.blend, sparks.intensity, sparks.stretch = "add", 5, 0.03
    sparks.tint = "#ffd080", "#ff8030"
    app.spawn(sparks, position=(0, 1, 0))


def emit_a_burst(app):
    """Particles.emit Particles.count Particles.positions"""
    sparks = Particles(speed=2)
    app.spawn(sparks)
    sparks.emit(30)
    app.step(0.5)
    assert sparks.count == 30
    assert sparks.positions[0].tolist() == [0, 0, -1]


def stand_a_sprite(app):
    """Sprite"""
    sheet = Image.new("RGBA", (64, 32), "white")
    walker = Sprite(image=sheet, size=1.8, color="#ffe0c0", opacity=0.9)
    walker.billboard, walker.anchor, walker.lit, walker.pixelated = "upright", "bottom", True, True
    walker.sheet, walker.frame, walker.fps = (4, 1), 0, 8
    app.spawn(walker)


def name_a_crate(app):
    """Label"""
    label = Label(text="Supplies for the winter", size=0.2, color="#ffe080", opacity=0.9, font=None)
    label.width, label.align, label.anchor, label.outline = 1.5, "left", "bottom", False
    label.billboard, label.lit = "upright", True
    app.spawn(label, parent=app.spawn("cube"), position=(0, 0.6, 0))
