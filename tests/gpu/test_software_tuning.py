"""Which drivers get the software tuning, and what its switches change in the calls to GL."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from PIL import Image

from engine import App, Mesh, Settings
from engine.gpu import enums
from engine.gpu.device import Device
from engine.gpu.driver import Driver
from engine.gpu.software_tuning import SoftwareTuning
from frame_helpers import next_draws
from mesh_builder import globe
from scene_helpers import spawn_camera, spawn_light, spawn_mesh

TINY = {"quality": "low", "msaa": 0, "render_scale": 0.25}


@pytest.mark.parametrize(
    ("renderer", "is_on"),
    [
        ("llvmpipe (LLVM 15.0.6, 256 bits)", True),
        ("D3D12 (Microsoft Basic Render Driver)", True),
        ("Apple Software Renderer", True),
        ("NVIDIA GeForce RTX 3060/PCIe/SSE2", False),
        ("AMD Radeon RX 6600 (radeonsi, navi23, LLVM 15.0.6)", False),
    ],
)
def test_every_switch_is_on_in_software_and_off_on_a_gpu(gl, monkeypatch, renderer, is_on):
    monkeypatch.undo()  # the tuning that conftest.py imposes
    assert set(astuple(replace(Device(gl).driver, renderer=renderer).tuning)) == {is_on}


@pytest.fixture(params=[False, True], ids=["off", "on"])
def is_on(request):
    return request.param


@pytest.fixture
def open_with(gl, monkeypatch, is_on):
    """Opens a mocked App in which only the named switch may be on."""

    def open_with(switch, **settings):
        monkeypatch.setattr(Driver, "tuning", SoftwareTuning(**{switch: is_on}))
        app = App((320, 180), gl=gl, settings=Settings(**settings))
        spawn_camera((0, 0, 5), (0, 0, 0))
        return app

    return open_with


def calls_in_next_frame(app, gl, name):
    gl.forget()
    app.step()
    return [arguments for called, arguments in gl.calls if called == name]


def test_a_new_kind_of_light_compiles_a_program_only_with_unrolled_lights(open_with, gl, is_on):
    with open_with("unrolled_lights") as app:
        spawn_mesh()
        spawn_light("point", (0, 2, 0))
        app.step()
        spawn_light("spot", (0, 3, 0), (0, 0, 0))
        assert bool(calls_in_next_frame(app, gl, "glLinkProgram")) == is_on


def test_many_triangles_are_flushed_in_pieces_only_with_early_flushes(open_with, gl, is_on):
    with open_with("early_flushes") as app:
        spheres = {spawn_mesh(mesh="sphere") for _ in range(101)}
        draws = next_draws(app, gl, "lit.frag")
        assert sorted(entity for it in draws for entity in it.entities) == sorted(spheres)
        names = [name for name, _ in gl.calls if name in ("glFlush", "glDrawElementsInstanced")]
        assert (len(draws), names.count("glFlush")) == ((4, 3) if is_on else (1, 0))


@pytest.mark.parametrize("rings", [3, 20])
def test_few_solids_get_a_call_of_their_own_only_with_eager_culling(open_with, gl, is_on, rings):
    with open_with("eager_culling", shadow_cache=False) as app:
        solids = {spawn_mesh(mesh=globe(rings)) for _ in range(20)}
        sheets = {spawn_mesh(mesh=Mesh(np.eye(3))) for _ in range(20)}
        spawn_light("spot", (0, 9, 0), (0, 0, 0.1))
        draws = [it for it in next_draws(app, gl, "depth.frag") if it.system == "shadows"]
        by_culling = {"CULL_FACE" in it.enabled: set(it.entities) for it in draws}
        is_split = is_on or rings == 20
        assert by_culling == (
            {True: solids, False: sheets} if is_split else {False: solids | sheets}
        )


def test_anisotropy_is_either_the_shaders_or_the_samplers(open_with, gl, is_on):
    with open_with("shader_anisotropy") as app:
        spawn_mesh(color_map=Image.new("RGB", (4, 4)))
        [draw] = next_draws(app, gl, "lit.frag")
        set_on_samplers = [call[1] for name, call in gl.calls if name == "glSamplerParameteri"]
        assert ("SHADER_ANISOTROPY" in draw.features) == is_on
        assert (enums.TEXTURE_MAX_ANISOTROPY in set_on_samplers) != is_on


def test_a_tiny_scene_is_enlarged_by_a_shader_or_else_by_a_blit(open_with, gl, is_on):
    with open_with("shader_upscale", **TINY) as app:
        assert bool(next_draws(app, gl, "enlarge.frag")) == is_on
        assert bool(calls_in_next_frame(app, gl, "glBlitFramebuffer")) != is_on
