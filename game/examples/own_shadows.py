"""A shadow pass of your own stipples the shadow maps, so that thin glass casts a thin shadow."""

from engine import (
    App,
    Camera,
    FirstPerson,
    LightComponent,
    Material,
    PassContext,
    RenderPass,
    TextureSlot,
    Transform,
    View,
)


class StippledShadows(RenderPass):
    writes = (TextureSlot.SHADOW_ATLAS,)

    def draw(self, view: View, gpu: PassContext) -> None:
        for job in view.shadows.jobs:  # one for each shadow map that is out of date
            gpu.begin(*self.writes, area=job.viewport, depth_clamp=True, polygon_offset=(1, 4))
            gpu.clear()
            gpu.draw_casters(job, "../../assets/shaders/stipple.glsl")


def setup(app: App) -> None:
    app.replace_system("shadows", StippledShadows())

    app.settings.background, app.settings.ambient = "#dfe6ee", "#596582"
    camera, sun = Transform(position=(0, 5.2, 8.2)), Transform()
    camera.look_at((0.3, 0.3, 0.7))
    sun.look_at((0.3, -0.6, 0.75))
    app.spawn(camera, Camera(fov=36), FirstPerson(fly=True))
    app.spawn(sun, LightComponent("directional", "#fff0da", 1.5, size=1.5))

    app.spawn("plane", Material(color="#e8e2d6", roughness=1), scale=24)
    for index, color in enumerate(("#58c4e0", "#58a0e8", "#7480e8", "#9a68d8")):
        glass = Material(color=color, opacity=(index + 1) / 4, emissive=color, roughness=0.2)
        app.spawn("cube", glass, position=(1.7 * index - 2.7, 1, -0.6), scale=(1.3, 2, 0.06))
