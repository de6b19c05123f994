"""Examples for components and resources. Each docstring lists the entries that show the example.

The example of a class uses each of its fields.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from engine import (
    AnimationLayer,
    Animator,
    Camera,
    Character,
    Collider,
    Crosshair,
    Entity,
    FirstPerson,
    Flashlight,
    HudImage,
    HudText,
    Joint,
    LightComponent,
    Material,
    Mesh,
    MeshRef,
    Morph,
    Name,
    NavAgent,
    RenderTexture,
    RigidBody,
    Script,
    ShadowCaster,
    Sound,
    Tags,
    Terrain,
    TextureMap,
    ThirdPerson,
    Transform,
    Transforms,
    Transient,
    Vector,
    turned,
)


def transform(app):
    """Transform"""
    cart = app.spawn("cube", Transform(position=(5, 0, 0), rotation=turned(90), scale=2))
    app.spawn("sphere", load := Transform(position=(0, 1, 0), parent=cart))
    load.position.y += 0.5


def world_position(app):
    """Transform.world_position"""
    cart = app.spawn("cube", position=(5, 0, 0))
    app.spawn("sphere", load := Transform((0, 1, 0), parent=cart))
    assert load.world_position == (5, 1, 0)
    load.world_position = (0, 0, 0)
    assert load.position == (-5, 0, 0)


def directions(app):
    """Transform.right Transform.forward"""
    camera = app.get(app.camera, Transform)
    app.spawn("cube", position=camera.world_position + 3 * camera.forward + camera.right)


def look_at():
    """Transform.look_at"""
    turret = Transform(position=(0, 1, 0))
    turret.look_at((10, 1, 0))
    assert (turret.forward - (1, 0, 0)).length < 1e-6


def transforms(app):
    """Transforms Transforms.positions Transforms.rotations Transforms.scales"""
    crowd = Transforms([app.spawn("cube") for _ in range(100)])
    crowd.positions = np.random.default_rng(1).uniform(-20, 20, (100, 3))
    crowd.positions[:, 1] = 0
    crowd.rotations = turned(45)
    crowd.scales *= 0.5


def vector():
    """Vector"""
    halfway = (Vector(0, 2, 0) + Vector(4, 0, -6)) / 2
    assert (halfway.x, halfway.y, halfway.z) == (2, 1, -3)


def length():
    """Vector.length Vector.normalized"""
    assert Vector(3, 4, 0).length == 5
    assert Vector(3, 4, 0).normalized() == (0.6, 0.8, 0)


def copy():
    """Vector.copy"""
    player = Transform()
    above = player.position.copy()
    above.y += 2
    assert player.position == (0, 0, 0)


def rotation(app):
    """turned"""
    app.spawn("cube", rotation=turned(90) * turned(-30, axis=(1, 0, 0)))


def name(app):
    """Name"""
    door = app.spawn("cube", Name("door"))
    app.get(door, Name).text = "broken door"
    assert app.find("broken door") == door


def tags(app):
    """Tags"""
    guard = app.spawn("capsule", tags := Tags("enemy"))
    tags.names += ("alert",)
    assert app.tagged("alert") == [guard]


def transient(app):
    """Transient"""
    app.spawn(HudText("Saving..."), Transient())  # app.save leaves it out


def script(app):
    """Script"""

    def spin(app, entity, dt):
        app.get(entity, Transform).rotation *= turned(90 * dt)

    async def expire(app, entity):
        await app.wait(5)
        app.destroy(entity)

    app.spawn("cube", Script(run=[spin, expire]))


def entity(app):
    """Entity"""

    @dataclass
    class Switch:
        lamp: Entity

    app.register(Switch)
    app.spawn("cube", Switch(lamp=app.spawn(LightComponent())))
    app.save("save.json")


def mesh_ref(app):
    """MeshRef"""
    app.spawn(shape := MeshRef("sphere", visible=False))
    shape.mesh, shape.visible = "arm.glb", True


def clips():
    """MeshRef.clips"""
    for name, seconds in MeshRef("arm.glb").clips.items():
        print(f"{name} lasts {seconds:.1f} s")


def mesh(app):
    """Mesh"""
    corners = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    quad = Mesh(corners, indices=[(0, 1, 2), (0, 2, 3)], uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])
    assert quad.normals[0].tolist() == [0, 0, 1]
    app.spawn(quad)


def material(app):
    """Material"""
    gold = Material(color="#ffd27a", metallic=1, roughness=0.25)
    glass = Material(alpha_mode="blend", opacity=0.3)
    leaves = Material(color_map="leaf.png", alpha_mode="mask", alpha_cutoff=0.4, double_sided=True)
    sign = Material(emissive="#ff4080", emissive_map="sign.png", emissive_strength=4)
    plastic = Material(shading="phong", specular="#ffffff", specular_map="wear.png", shininess=64)
    bricks = Material(
        color_map="bricks.png",
        metallic_roughness_map="bricks-rough.png",
        normal_map="bricks-normal.png",
        normal_scale=0.8,
        occlusion_map="bricks-occlusion.png",
        occlusion_strength=0.5,
        uv_scale=4,
    )
    for x, material in enumerate([gold, glass, leaves, sign, plastic, bricks]):
        app.spawn("sphere", material, position=(x - 3, 1, 0))


def material_glass(app):
    """Material.transmission Material.transmission_map Material.ior Material.thickness
    Material.thickness_map Material.attenuation_color Material.attenuation_distance
    """
    pane = Material(transmission=1, transmission_map="wear.png", roughness=0)
    marble = Material(transmission=1, roughness=0, ior=1.6, thickness=1, thickness_map="wear.png")
    marble.attenuation_color, marble.attenuation_distance = "#40c080", 0.5
    app.spawn("plane", pane)
    app.spawn("sphere", marble, position=(0, 1, 0))


def material_specular(app):
    """Material.specular_strength Material.specular_strength_map Material.specular_color
    Material.specular_color_map
    """
    chalk = Material(specular_strength=0.2, specular_strength_map="leaf.png")
    silk = Material(roughness=0.4, specular_color="#ffc060", specular_color_map="bricks.png")
    app.spawn("cube", chalk)
    app.spawn("sphere", silk, position=(2, 0, 0))


def material_clearcoat(app):
    """Material.clearcoat Material.clearcoat_map Material.clearcoat_roughness
    Material.clearcoat_roughness_map Material.clearcoat_normal_map Material.clearcoat_normal_scale
    """
    paint = Material(color="#a01010", clearcoat=1, clearcoat_roughness=0.1)
    paint.clearcoat_map = paint.clearcoat_roughness_map = "wear.png"
    paint.clearcoat_normal_map, paint.clearcoat_normal_scale = "bricks-normal.png", 0.2
    app.spawn("sphere", paint)


def material_sheen(app):
    """Material.sheen Material.sheen_map Material.sheen_roughness Material.sheen_roughness_map"""
    velvet = Material(color="#300818", roughness=1, sheen="#ff80a0", sheen_roughness=0.4)
    velvet.sheen_map = velvet.sheen_roughness_map = "leaf.png"
    app.spawn("sphere", velvet)


def material_shader(app):
    """Material.shader Material.params Material.cull_margin"""
    water = Material(color="#3080c0", shader="waves.glsl", params={"height": 0.2})
    app.spawn("plane", water)
    water.params["tint"] = (1, 0.8, 0.8)
    water.cull_margin = 0.2


def texture_map(app):
    """TextureMap"""
    sprite = TextureMap("sign.png", wrap="clamp", magnify="nearest", minify="nearest", mipmaps=None)
    belt = TextureMap("bricks.png", uv_set=0, scale=(8, 1), rotation=90)
    app.spawn("cube", Material(color_map=belt, emissive_map=sprite))
    app.tween(belt, 2, offset=(1, 0), ease="linear")


def texture_image(app):
    """TextureMap.image"""
    screen = TextureMap(Image.new("RGB", (64, 64), "black"))
    app.spawn("cube", Material(color_map=screen))
    screen.image.paste("green", (8, 8, 56, 56))
    screen.image = screen.image


def animator(app):
    """Animator"""
    app.spawn("arm.glb", animator := Animator(clip="bend", speed=2, loop=False, fade=0.1))
    animator.time = 100  # past the end
    app.step()
    assert animator.finished
    animator.clip, animator.blend = {"bend": 0, "lift": 1}, 0.25
    animator.events = [("bend", 0.5, "creak")]  # for app.on("creak", handler)
    animator.library, animator.root_motion = ["arm.glb"], "shoulder"


def animator_play(app):
    """Animator.play"""
    app.spawn("arm.glb", animator := Animator())
    app.input.on_press("e", lambda: animator.play("bend", loop=False))


def library_clips():
    """Animator.library_clips"""
    assert Animator(library=["arm.glb"]).library_clips["arm/bend"] == 1


def animation_layer(app):
    """AnimationLayer AnimationLayer.play"""
    layer = AnimationLayer(clip="bend", bone="elbow", weight=0.8, speed=2, loop=False, fade=0.1)
    app.spawn("arm.glb", Animator("lift"), layer)
    layer.time = 100  # past the end
    app.step()
    assert layer.finished
    layer.play("bend", loop=False)


def morph():
    """Morph"""
    face = Morph(weights=(0, 0), names=("smile", "blink"))  # a model's is app.get(part, Morph)
    face["smile"] = 0.8
    assert face.weights == (0.8, 0)


def camera(app):
    """Camera"""
    app.spawn(Camera(fov=75, near=0.05, far=200), position=(0, 2, 6), look_at=(0, 0, 0))
    app.spawn(plan := Camera(height=30, active=False), position=(0, 50, 0), look_at=(0, 0, 0))
    plan.active = True  # it is the newer one, so it takes over
    app.spawn(Camera(viewport=(0.7, 0.7, 0.3, 0.3), target=None), position=(0, 2, -6))


def third_person(app):
    """ThirdPerson"""
    hero = app.spawn("capsule", Character(height=1))
    orbit = ThirdPerson(target=hero, distance=3, height=0.9, shoulder=0.4, ignores=["props"])
    orbit.speed, orbit.sprint, orbit.turn_speed = 2, 2.5, 540
    orbit.sensitivity, orbit.invert, orbit.hide_distance = 0.2, True, 0.8
    app.spawn(Camera(), orbit)


def render_texture(app):
    """RenderTexture RenderTexture.size"""
    feed = RenderTexture(size=(320, 180))
    app.spawn(Camera(target=feed), position=(4, 3, 4), look_at=(0, 0, 0))
    width, height = feed.size
    app.spawn("cube", Material("unlit", color_map=feed), scale=(width / height, 1, 0.1))


def first_person(app):
    """FirstPerson"""
    controls = FirstPerson(speed=5, sprint=3, sensitivity=0.1, fly=True, invert=False)
    app.spawn(Camera(), controls, position=(0, 1.7, 4))


def flashlight(app):
    """Flashlight"""
    app.spawn(LightComponent("spot", intensity=3), Flashlight(offset=(0.3, -0.2, 0)))


def light(app):
    """LightComponent"""
    sun = LightComponent(kind="directional", color="#fff0d8", size=0.27, ambient=0.1)
    bulb = LightComponent(intensity=2, attenuation=(1, 0, 0.5), range=6, diffuse=1, specular=0.2)
    beam = LightComponent("spot", inner_angle=20, outer_angle=30, cone_exponent=2, scatter=0.3)
    beam.cookie, beam.enabled = "leaf.png", True
    app.spawn(sun, look_at=(1, -2, -1))
    app.spawn(bulb, position=(2, 2, 0))
    app.spawn(beam, position=(0, 4, 1), look_at=(0, 0, 0))


def shadow_caster(app):
    """ShadowCaster"""
    app.spawn("cube")  # it gets a ShadowCaster
    app.spawn("sphere", position=(2, 0, 0), shadow=False)
    coarse = ShadowCaster(resolution=256, bias=0.005, filter="none", extent=20)
    app.spawn(LightComponent("directional"), coarse, look_at=(1, -2, -1))


def collider(app):
    """Collider"""
    app.spawn("plane", Collider(friction=0.05, bounce=0.5), scale=30)
    goal = app.spawn(Collider(shape="box", size=(4, 2, 1), offset=(0, 1, 0), trigger=True))
    app.on("touch", lambda goal, ball: app.emit("scored"), goal)
    app.spawn("cube", Collider(layer="net", ignores=["players"]), position=(0, 0.5, -3))


def rigid_body(app):
    """RigidBody"""
    app.spawn("sphere", RigidBody(mass=0.4, velocity=(0, 5, -8), spin=(360, 0, 0)))
    balloon = RigidBody(gravity_scale=-0.1, damping=0.8, upright=True)
    app.spawn("capsule", balloon, position=(2, 0, 0))
    lift = app.spawn("cube", RigidBody(kind="kinematic"), position=(4, 0, 0))
    app.tween(lift, 3, position=(4, 5, 0))


def nav_agent(app):
    """NavAgent"""
    app.spawn("plane", Collider(), scale=12)
    agent = NavAgent(goal=(3, 0, 2), speed=4, stop_distance=0.2, turn_speed=360)
    app.spawn(Character(), agent, position=(1, 0, 1))
    while not (agent.arrived or agent.unreachable):
        app.step(1 / 10)
    assert agent.arrived


def joint(app):
    """Joint Joint.angle Joint.offset"""
    post = app.spawn("cylinder", Collider(), position=(0, 1, 0), scale=(0.1, 2, 0.1))
    hinge = Joint(kind="hinge", other=post, anchor=(-0.5, 0, 0), axis=(0, 1, 0), limits=(0, 90))
    hinge.motor, hinge.motor_force, hinge.collide = 45, 200, False
    hinge.break_torque = 500
    app.spawn("cube", RigidBody(), hinge, position=(0.5, 1, 0), scale=(1, 2, 0.1))
    spring = Joint("spring", other_anchor=(3, 4, 0), length=1, stiffness=300, damping=20)
    spring.break_force = 1000
    app.spawn("sphere", RigidBody(mass=3), spring, position=(3, 3, 0))
    app.step(1)
    assert (round(hinge.angle), round(spring.offset, 1), spring.broken) == (45, 1.1, False)


def terrain(app):
    """Terrain Terrain.height_at"""
    ridge = Terrain([[0, 1, 0], [0, 1, 0]], size=(40, 20), height=6)
    app.spawn(ridge, Material(color="#6a8f4e"))
    app.spawn("cone", position=(10, ridge.height_at(10, 0) + 0.5, 0))


def push(app):
    """RigidBody.push"""
    app.spawn("cube", crate := RigidBody(mass=10))
    crate.push((20, 0, 0))
    app.step()
    assert round(crate.velocity.x, 2) == 2


def character(app):
    """Character"""
    app.spawn("plane", Collider(), scale=30)
    legs = Character(height=1, radius=0.25, step_height=0.2, slope=40, jump_height=0.5)
    legs.strength, legs.mass = 200, 30
    legs.layer, legs.ignores = "players", ["debris"]
    app.spawn("capsule", legs, position=(0, 0.5, 0))

    def steer(dt):
        legs.walk = (2 * app.input.amount("strafe_right"), 0, 0)
        legs.crouch = app.input.held("crouch")
        if app.input.pressed("jump"):
            legs.jump = True
        if legs.grounded and app.input.pressed("e"):
            legs.velocity.y = 12  # a springboard

    app.on("update", steer)


def hud_text(app):
    """HudText"""
    app.spawn(score := HudText("0", anchor="top-right", offset=(-20, -20), size=32, layer=1))
    score.text = "100"
    app.spawn(HudText("Find the three fuses", color="#ffd27a", opacity=0.8, width=120, font=None))
    app.spawn(HudText("A long line of dialogue", anchor="bottom", wrap=True, visible=False))
    app.spawn(HudText("Guard", above=1.2, through_walls=False), parent=app.spawn("capsule"))


def hud_image(app):
    """HudImage"""
    app.spawn(HudImage(image="sign.png", anchor="bottom-left", offset=(16, 16), size=(48, 48)))
    app.spawn(curtain := HudImage(color="#000000", opacity=0, fill=True, layer=10))
    app.tween(curtain, 1, opacity=1)

    alert = HudImage(color="#ff4030", size=(8, 24), above=1.2, through_walls=False, visible=False)
    app.spawn(alert, parent=app.spawn("capsule"))


def crosshair(app):
    """Crosshair"""
    app.spawn(Crosshair(shape="ring", size=20, color="#80ff80", opacity=0.6, layer=1))


def sound(app):
    """Sound"""
    hum = Sound(file="beep.wav", volume=0.5, pitch=0.5, loop=True, radius=3)
    app.spawn("cube", hum, position=(2, 0, 0))
    hum.playing = False
