"""Walk a lantern through a ruin at dusk. The camera orbits, and never looks through a wall."""

import math

from engine import (
    AnimationLayer,
    Animator,
    App,
    Camera,
    Character,
    Collider,
    LightComponent,
    Material,
    ThirdPerson,
    turned,
)

ASSETS = "../../assets/"
GAITS = {"idle": 0, "walk": 1.5, "run": 4.5}  # the speed of each clip, in metres a second


def build_ruin(app: App) -> None:
    app.settings.sky, app.settings.bounce = ("#1c2a5a", "#c98a78", "#1a1a26"), False
    app.spawn(LightComponent("directional", "#9db4ff", 0.5), look_at=(3, -3, 2))
    ground = Material(color_map=ASSETS + "cobbles.jpg", uv_scale=50)
    ground.normal_map = ASSETS + "cobbles_normal.jpg"
    app.spawn("plane", ground, Collider(), scale=120)
    stone = Material(color="#b9ae9c", color_map=ASSETS + "limewash.jpg", roughness=0.9)

    def block(x: float, y: float, z: float, *size: float, shape: str = "cube") -> None:
        app.spawn(shape, stone, Collider(), position=(x, y + size[1] / 2, z), scale=size)

    for x in (-2.6, 2.6):
        for z in (2, -0.6, -3.2):
            block(x, 0, z, 0.9, 0.3, 0.9)
            block(x, 0.3, z, 0.6, 2.9, 0.6, shape="cylinder")
        block(x, 3.2, -0.6, 0.8, 0.45, 6.2)
        block(x, 1.2, -10, 3.2, 3, 0.6)
    block(0, 4.2, -10, 8.4, 0.6, 0.8)
    for stair in range(6):
        block(0, stair * 0.2, -9 - stair * 0.2, 9, 0.2, 8 - stair * 0.4)


def setup(app: App) -> None:
    build_ruin(app)
    character, animator = Character(height=1.7), Animator(GAITS)
    arm = AnimationLayer("hold", bone="arm.R")
    hero = app.spawn(ASSETS + "wanderer.glb", character, animator, arm, rotation=turned(140))
    orbit = ThirdPerson(hero, distance=4, shoulder=0.4, speed=1.8, sprint=2.5)
    app.spawn(Camera(fov=50), orbit, look_at=(-0.1, -0.16, -1))

    hand = app.find("hand.R", under=hero)
    glass = Material(color="#000000", emissive="#ffb860", emissive_strength=5)
    flame = LightComponent("point", "#ffb060", 1.6, attenuation=(0.6, 0, 0.35))
    app.spawn(
        "cylinder", glass, flame, parent=hand, position=(0, -0.19, 0.04), scale=(0.12, 0.17, 0.12)
    )
    for y in (-0.09, -0.285):
        iron = Material(color="#2a2420", metallic=1, roughness=0.5)
        size = 0.15, 0.025, 0.15
        app.spawn("cylinder", iron, parent=hand, position=(0, y, 0.04), scale=size, shadow=False)

    def animate(dt: float) -> None:
        speed = math.hypot(character.velocity.x, character.velocity.z)
        animator.blend += (speed - animator.blend) * (1 - math.exp(-12 * dt))
        animator.clip = "jump" if character.velocity.y else GAITS  # y is 0 on the ground

    app.on("update", animate)
