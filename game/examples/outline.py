"""A pass of your own outlines the mesh that you click, also where another hides it."""

from engine import (
    App,
    Camera,
    Collider,
    LightComponent,
    Material,
    PassContext,
    RenderPass,
    TextureSlot,
    Transform,
    View,
)

SHADERS = "../../assets/shaders/"
MASK = TextureSlot("mask", "rgba8")


class Outline(RenderPass):
    reads = (TextureSlot.SCENE_COLOR,)
    writes = (MASK, TextureSlot.SCENE_COLOR)

    def __init__(self, selected: int) -> None:
        self.selected = selected

    def draw(self, view: View, gpu: PassContext) -> None:
        meshes, _ = gpu.split(view.opaque, [self.selected])
        gpu.begin(MASK)
        gpu.draw_meshes(meshes, SHADERS + "mask.glsl")
        gpu.draw_fullscreen(SHADERS + "outline.glsl", TextureSlot.SCENE_COLOR, color=(2, 0.7, 0.1))


def setup(app: App) -> None:
    app.settings.background, app.settings.ambient = "#1b2230", "#56617d"
    app.settings.fog_density, app.settings.fog_color = 0.02, "#1b2230"
    camera, sun = Transform(position=(1.5, 3.4, 8)), Transform()
    camera.look_at((0, 0.8, 0))
    sun.look_at((0.6, -0.8, -0.35))
    app.spawn(camera, Camera(fov=34))
    app.spawn(sun, LightComponent("directional", "#fff0dc", 1.1, size=2))

    app.spawn("plane", Material(color="#59637a", roughness=0.9), scale=400)
    for mesh, color, position, scale in (
        ("cube", "#b9bfcc", (0.75, 0.6, 1.2), (1.5, 1.2, 0.3)),
        ("cone", "#5fae9b", (-2.3, 0.9, 0), (1.4, 1.8, 1.4)),
        ("capsule", "#c9738a", (2.5, 0.9, -0.8), 1.8),
        ("sphere", "#5b86d6", (0, 0.9, -0.3), 1.8),
    ):
        app.spawn(
            mesh, Material(color=color), Collider(), name=mesh, position=position, scale=scale
        )
    app.add_system(outline := Outline(app.find("sphere")), after="lit")

    def select() -> None:
        if hit := app.pointing_at():
            outline.selected = hit.entity

    app.input.on_press("mouse_left", select, "select")
