"""Examples for effects and passes. Each docstring lists the entries that show the example."""

from pathlib import Path

import numpy as np

from engine import LightComponent, RenderPass, TextureSlot


def post_effect(app):
    """App.add_post_effect PostEffect PostEffect.remove"""
    Path("dim.glsl").write_text(
        "uniform float amount; vec3 effect(vec2 uv) { return scene_color(uv) * amount; }"
    )
    dim = app.add_post_effect("dim.glsl", amount=0.5)
    dim.params["amount"] = 0.25
    dim.enabled = False
    dim.remove()


def render_pass(app):
    """RenderPass RenderPass.draw RenderPass.enabled RenderPass.process"""

    class Flash(RenderPass):
        seconds_left = 0.1

        def process(self, dt):
            self.seconds_left -= dt

        def enabled(self, view):
            return self.seconds_left > 0

        def draw(self, view, gpu):
            gpu.begin(TextureSlot.SCENE_COLOR)
            gpu.clear((4, 4, 4, 1))

    flash = Flash()
    flash.reads, flash.writes = (), (TextureSlot.SCENE_COLOR,)
    assert (flash.per_view, flash.on_demand, flash.needs_linear_light) == (True, False, True)
    assert not flash.may_start_late
    app.add_system(flash, after="lit")


def slots(app):
    """TextureSlot"""
    mask = TextureSlot(name="mask", format="rgba8", scale=0.5, define="HAS_MASK", filter="nearest")
    ripples = TextureSlot("ripples", "r32f", size=(128, 128), persistent=True, shared=True)
    normals = TextureSlot("normals", layer=("surfaces", 0))
    edges = TextureSlot("edges", multisampled=True)

    class Inspector(RenderPass):
        writes = (mask, ripples, normals, edges)
        reads = (
            *(TextureSlot.SHADOW_ATLAS, TextureSlot.PREPASS_DEPTH, TextureSlot.FOG_LIGHT),
            *(TextureSlot.AMBIENT_OCCLUSION, TextureSlot.SCENE_COLOR, TextureSlot.SCENE_DEPTH),
            TextureSlot.OUTPUT,
        )

        def draw(self, view, gpu):
            pass

    app.add_system(Inspector(), after="post")
    assert TextureSlot.INDIRECT_LIGHT.persistent
    assert TextureSlot.REFLECTED_LIGHT.persistent


def fullscreen(app):
    """PassContext PassContext.draw_fullscreen PassContext.copy PassContext.set_uniforms"""
    Path("pulse.glsl").write_text(
        "uniform float beat, gain; vec3 effect(vec2 uv) { return gain * beat * scene_color(uv); }"
    )
    small = TextureSlot("small", scale=0.25)

    class Pulse(RenderPass):
        reads, writes = (TextureSlot.SCENE_COLOR,), (small, TextureSlot.OUTPUT)

        def draw(self, view, gpu):
            gpu.set_uniforms(beat=gpu.frame.time % 1)  # for later passes too
            gpu.draw_fullscreen("pulse.glsl", into=small, gain=2)
            gpu.copy(small, TextureSlot.OUTPUT)
            app.overlay.caption = f"{gpu.samples} samples"

    app.add_system(Pulse(), after="post")


def meshes(app):
    """PassContext.begin PassContext.clear PassContext.split PassContext.draw_meshes
    PassContext.draw_depth
    """
    Path("white.glsl").write_text("out vec4 pixel; void main() { pixel = vec4(1.0); }")
    mask, depth = TextureSlot("mask", "rgba8"), TextureSlot("mask_depth", "depth")
    crate = app.spawn("cube")

    class VisiblePart(RenderPass):
        writes = (mask, depth)

        def draw(self, view, gpu):
            chosen, others = gpu.split(view.opaque, [crate])
            gpu.begin(depth)
            gpu.draw_depth(others)
            gpu.begin(mask)
            gpu.clear((0, 0, 0, 1))
            gpu.begin(mask, depth)
            gpu.draw_meshes(chosen, "white.glsl")

    app.add_system(VisiblePart())


def shadows(app):
    """PassContext.draw_casters PassContext.precompile PassContext.flush"""

    class Shadows(RenderPass):
        writes = (TextureSlot.SHADOW_ATLAS,)

        def draw(self, view, gpu):
            for job in view.shadows.jobs:
                gpu.begin(*self.writes, area=job.viewport, depth_clamp=True, polygon_offset=(1, 4))
                gpu.precompile()
                gpu.clear()
                gpu.draw_casters(job)
            gpu.flush()

    app.replace_system("shadows", Shadows())
    app.spawn("cube")
    app.spawn(LightComponent(), position=(1, 2, 2))


def reading_later(app):
    """PassContext.read_later PassContext.is_empty"""
    average = TextureSlot("average", "rgba32f", size=(1, 1), persistent=True)

    class Meter(RenderPass):
        writes = (average,)

        def draw(self, view, gpu):
            if gpu.is_empty(average):
                gpu.upload(average, np.ones((1, 1, 4)))
            self.reading = gpu.read_later(average)  # None in the first two frames

    app.add_system(Meter())


def arrays(app):
    """PassContext.upload PassContext.read PassContext.resize"""
    heights = TextureSlot("heights", "r32f", size=(1, 1), shared=True)

    class Terrain(RenderPass):
        writes, per_view = (heights,), False

        def draw(self, view, gpu):
            gpu.resize(heights, (64, 32))
            gpu.upload(heights, np.ones((8, 8, 1)), at=(4, 4))
            assert gpu.read(heights).shape == (32, 64, 1)

    app.add_system(Terrain())


def queries(app):
    """PassContext.query PassContext.only_if"""
    Path("flare.glsl").write_text("out vec4 pixel; void main() { pixel = vec4(0.1, 0.1, 0, 0); }")
    lamp = app.spawn("sphere")

    class Flare(RenderPass):
        writes = (TextureSlot.SCENE_COLOR, TextureSlot.SCENE_DEPTH)

        def draw(self, view, gpu):
            gpu.begin(*self.writes, writes_color=False, writes_depth=False)
            with gpu.query() as is_seen:
                gpu.draw_depth(gpu.split(view.opaque, [lamp])[0])
            with gpu.only_if(is_seen):
                gpu.draw_fullscreen("flare.glsl", into=TextureSlot.SCENE_COLOR, blend=True)

    app.add_system(Flare())


def keep(app):
    """PassContext.keep"""
    Path("spark.glsl").write_text("out vec4 pixel; void main() { pixel = vec4(1.0); }")
    sparks = TextureSlot("sparks")

    class Sparks(RenderPass):
        writes = (sparks,)

        def draw(self, view, gpu):
            if gpu.frame.time % 1 < 0.5:
                gpu.draw_fullscreen("spark.glsl", into=sparks)
            else:
                gpu.keep(sparks)

    app.add_system(Sparks())


def view(app):
    """View"""

    class Report(RenderPass):
        def draw(self, view, gpu):
            print(view.entity, view.key, view.target, view.viewport, view.size)
            print(view.camera.position, view.cascade_camera, view.nearest, view.farthest)
            print(view.effects.linear, len(view.particles.rows), "particles")
            print(len(view.opaque.slots), len(view.transparent.slots), view.mesh_count, "meshes")
            print(len(view.lighting.lights), "lights,", len(view.shadows.jobs), "maps to draw")

    app.add_system(Report())
