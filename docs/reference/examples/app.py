"""Examples for the App. Each docstring lists the entries that show the example."""

import warnings
from dataclasses import dataclass

import esper

from engine import (
    App,
    Camera,
    Collider,
    GloamError,
    GloamWarning,
    HudText,
    LightComponent,
    Material,
    RigidBody,
    Script,
    Settings,
    Transform,
)
from engine.testing import MockGL


def open_and_close():
    """App App.close"""
    app = App((640, 360), gl=MockGL())  # headless=True really draws; with neither, it has a window
    app.spawn("cube")
    app.step()
    app.close()


def run():
    """App.run App.quit"""
    with App(title="My game") as app:
        app.spawn("cube")
        app.input.on_press("q", app.quit)
        app.run()


def settings_of_an_app(app):
    """App.settings"""
    app.settings.fog_density = 0.04


def memory(app):
    """App.memory"""
    app.memory["lives"] = app.memory.get("lives", 3) - 1


def resize(app):
    """App.size App.resize"""
    app.resize((400, 300), pixel_ratio=2)
    assert app.size == (800, 600)


def load(app):
    """App.load"""
    parts = app.load("arm.glb")
    app.spawn(LightComponent(), parent=parts["elbow"])


def switch_level(app):
    """App.switch_level"""
    app.input.on_press("e", lambda: app.switch_level("room.json"))


def save(app):
    """App.save"""
    app.spawn("cube", name="crate")
    app.save("save.json")


def register(app):
    """App.register"""

    @dataclass
    class Health:
        points: int = 100

    app.register(Health)
    app.spawn("capsule", Health(80))
    app.save("save.json")


def camera(app):
    """App.camera"""
    app.get(app.camera, Transform).position = (0, 2, 8)
    app.get(app.camera, Camera).fov = 75


def spawn(app):
    """App.spawn"""
    table = app.spawn("cube", Material(color="#c2853f"), position=(0, 0.5, 0), name="table")
    app.spawn(LightComponent("spot"), parent=table, position=(0, 3, 1), look_at=(0, 0, 0))


def destroy(app):
    """App.destroy"""
    crate = app.spawn("cube")
    app.destroy(crate)
    assert not app.has(crate, Transform)


def get(app):
    """App.get App.has"""
    crate = app.spawn("cube", RigidBody())
    if app.has(crate, RigidBody):
        app.get(crate, RigidBody).velocity = (0, 5, 0)


def find(app):
    """App.find"""
    house = app.spawn("cube", name="house")
    door = app.spawn("cube", name="door", parent=house)
    assert app.find("door", under=house) == door


def tagged(app):
    """App.tagged App.has_tag"""
    coin = app.spawn("sphere", tags=["pickup", "gold"])
    assert app.tagged("pickup") == [coin]
    assert app.has_tag(coin, "gold")


def time(app):
    """App.time App.time_scale"""
    app.time_scale = 0.5
    app.step(0.2)
    assert app.time == 0.1


def paused(app):
    """App.paused"""

    def toggle_pause():
        app.paused = not app.paused

    app.input.on_press("e", toggle_pause, "pause")


def start(app):
    """App.start App.wait"""
    lamp = app.spawn(light := LightComponent())

    async def blink():
        while True:
            light.enabled = not light.enabled
            await app.wait(0.5)

    app.start(blink(), lamp)


def wait_for(app):
    """App.wait_for"""

    async def quest():
        app.memory["key"] = await app.wait_for("found_key")

    app.start(quest())
    app.emit("found_key", "brass")
    assert app.memory["key"] == "brass"


def tween(app):
    """App.tween"""
    door = app.spawn("cube", paint := Material())
    app.tween(door, 1.5, position=(0, 3, 0))
    app.tween(paint, 0.5, color="#ff0000", ease="linear")


def events(app):
    """App.on App.emit"""
    scores = []
    remove = app.on("scored", scores.append)
    app.emit("scored", 10)
    remove()
    app.emit("scored", 20)
    assert scores == [10]


def play(app):
    """App.play"""
    app.play("beep.wav", at=(2, 0, 0), volume=0.5)


def raycast(app):
    """App.raycast Hit"""
    floor = app.spawn("plane", Collider(), scale=10)
    app.step()
    hit = app.raycast((1, 3, 0), (0, -1, 0), reach=5)
    assert (hit.entity, hit.body) == (floor, None)
    assert round(hit.distance, 2) == 3
    app.spawn("sphere", position=hit.point + 0.5 * hit.normal)


def sphere_cast(app):
    """App.sphere_cast"""
    wall = app.spawn("cube", Collider(layer="walls"), position=(0, 0, -5))
    hit = app.sphere_cast((0, 0, 0), (0, 0, -1), 0.5, layers=["walls"])
    assert (hit.entity, round(hit.distance, 2)) == (wall, 4)


def find_path(app):
    """App.find_path"""
    app.spawn("plane", Collider(), scale=12)
    app.spawn("cube", Collider(), position=(0, 1, 0), scale=(4, 2, 1))
    path = app.find_path((1, 0, 3), (1, 0, -3), radius=0.4)
    assert round(max(point.x for point in path), 1) == 2.4
    assert app.find_path((1, 0, 3), (0, 2, 0)) is None


def overlapping(app):
    """App.overlapping"""
    near = app.spawn("cube", Collider(), position=(2, 0, 0))
    app.spawn("cube", Collider(), position=(9, 0, 0))
    assert app.overlapping((0, 0, 0), 3) == [near]


def looking_at(app):
    """App.looking_at"""

    def use():
        if hit := app.looking_at(reach=3):
            app.emit("used", hit.entity)

    app.input.on_press("e", use)


def pointing_at(app):
    """App.pointing_at"""

    def place_marker():
        if hit := app.pointing_at():
            app.spawn("sphere", position=hit.point, scale=0.2)

    app.input.on_press("mouse_left", place_marker)


def screen_position(app):
    """App.screen_position"""
    app.spawn(Camera(), position=(0, 0, 5))
    width, height = app.size
    assert app.screen_position((0, 0, 0)) == (width / 2, height / 2)


def light_at(app):
    """App.light_at Illumination"""
    lamp = app.spawn(LightComponent(), position=(0, 4, 0))
    roof = app.spawn("cube", position=(0, 2, 0))
    assert app.light_at((0, 0, 0)).blocked == {lamp: roof}
    in_the_open = app.light_at((3, 4, 0))
    assert in_the_open.level == in_the_open.lights[lamp] > 0


def hud_under_mouse(app):
    """App.hud_under_mouse"""
    button = app.spawn(HudText("Quit"))

    def click():
        if app.hud_under_mouse() == button:
            app.quit()

    app.input.on_press("mouse_left", click)


def add_system(app):
    """App.add_system"""

    class Wind(esper.Processor):
        def process(self, dt):
            for _, body in esper.get_component(RigidBody):
                body.push((2 * dt, 0, 0))

    app.spawn("cube", RigidBody())
    app.add_system(Wind(), before="physics")


def replace_system(app):
    """App.replace_system App.systems"""
    shadows = app.replace_system("shadows", None)
    assert "shadows" not in app.systems
    app.replace_system("shadows", shadows)
    app.step(only=["transforms", "visibility", "shadows"])


def gl(app):
    """App.gl"""

    class RedCorner(esper.Processor):
        def process(self, dt):
            app.gl.glEnable(app.gl.GL_SCISSOR_TEST)
            app.gl.glScissor(0, 0, 32, 32)
            app.gl.glClearColor(1, 0, 0, 1)
            app.gl.glClear(app.gl.GL_COLOR_BUFFER_BIT)

    app.add_system(RedCorner(), after="post")


def step(app):
    """App.step App.settle App.screenshot"""
    app.spawn("cube")
    app.step(1 / 30)
    app.settle()
    app.screenshot().save("frame.png")


def capture(app):
    """App.capture"""
    crate = app.spawn("cube")
    app.step()
    distances = app.capture("depth")[app.capture("entities") == crate]
    print(len(distances), "pixels show the crate")


def record(app):
    """App.record App.replay Recording Recording.save"""
    recording = app.record()
    app.input.press("w")
    app.step()
    assert len(recording) == 1
    recording.save("walk.json")

    with App(gl=MockGL()) as second_run:
        second_run.replay("walk.json")


def task(app):
    """Task Task.cancel"""
    rise = app.tween(app.spawn("cube"), 10, position=(0, 5, 0))
    assert not rise.done
    rise.cancel()
    assert rise.done


def overlay(app):
    """App.overlay"""
    app.overlay.caption = "Find the three fuses"
    app.overlay.keys = app.overlay.sandbox = False
    app.overlay.stats = app.overlay.lights = app.overlay.shadow_maps = True
    app.overlay.colliders = app.overlay.navigation = True
    assert app.overlay.fault == ""


def stats(app):
    """App.stats"""
    app.spawn("cube")
    app.spawn(LightComponent("spot"), position=(0, 3, 1), look_at=(0, 0, 0))
    app.step()
    stats = app.stats
    assert (stats.entities, stats.meshes_visible) == (3, 1)  # the third is the camera
    assert stats.lights == stats.lights_visible == stats.lights_shadowed == 1
    assert stats.shadow_views == stats.shadow_views_drawn == 1
    print(stats.draw_calls, stats.triangles, stats.shadow_atlas_size)
    print(stats.frame_ms, stats.system_ms["physics"])


def settings(app):
    """Settings"""
    fast = Settings(quality="low", msaa=0, render_scale=0.5)  # for App(settings=fast)
    assert fast.pipeline == "hdr"

    settings = app.settings
    settings.sky, settings.sky_intensity = ("#5f86c2", "#e8dcc8", "#4a453f"), 0.5
    settings.background, settings.ambient = "#000000", (0.05, 0.05, 0.08)
    settings.exposure, settings.bloom, settings.ambient_occlusion = 1.5, 0.3, False
    settings.fog_density, settings.fog_color = 0.02, "#8090a0"
    settings.bounce, settings.reflections = False, False
    settings.lod_threshold = 2
    settings.gravity = (0, -1.62, 0)
    settings.view, settings.shadow_cache = "cascades", False


def error(app):
    """GloamError"""
    try:
        app.load("no-such-save.json")
    except GloamError as error:
        app.overlay.caption = str(error)


def warning(app):
    """GloamWarning"""
    app.spawn(Script(lambda app, entity, dt: None))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GloamWarning)  # that the Script is not saved
        app.save("save.json")
