"""Skinning and morphing on the GPU, and the shadows that follow them."""

import esper
import numpy as np
import pytest

from engine import Animator, LightComponent, Material, MeshRef, Morph, ShadowCaster, Transform
from engine.resources.primitives import primitive
from frame_helpers import next_picture, red_at
from gltf_builder import Gltf, morphing_quad, skinned_arm
from scene_helpers import NO_FALLOFF, component_of, spawn_camera, spawn_floor, spawn_mesh, spawn_sun

WHITE = {"shading": "phong", "specular": (0, 0, 0)}


@pytest.fixture
def add(tmp_path):
    def add(file, *components):
        path = tmp_path / "model.glb"
        reference = MeshRef(path if path.exists() else file.save(path))
        return esper.create_entity(reference, Material(**WHITE), ShadowCaster(), *components)

    return add


@pytest.mark.parametrize("far", [0, 1e6])
def test_each_instance_and_its_shadow_take_their_own_pose(open_app, add, far):
    app = open_app((320, 240), ambient=(0.2, 0.2, 0.2))
    spawn_camera((far, 0, 7), (far, 0, 0))
    spawn_mesh((far, 0, -1.1), (20, 20, 0.2), color=(0.5, 0.5, 0.5))
    spawn_sun((0, -3, -1), intensity=0.8 * 10**0.5)
    for x, time in ((-2, 0), (2, 1)):
        add(skinned_arm(), Transform((far + x, 0, 0)), Animator("bend", time, speed=0, loop=False))
    upright, bent = (
        np.array([(far + x + dx, y, 0) for x in (-2, 2)]) for dx, y in ((0, 1.7), (-0.7, 1))
    )
    for points, on_arm in ((upright, [True, False]), (bent, [False, True])):
        assert red_at(app, points) == pytest.approx(np.where(on_arm, 1, 0.5), abs=0.02)
        assert red_at(app, points - (0, 3, 1)) == pytest.approx(
            np.where(on_arm, 0.1, 0.5), abs=0.02
        )


def test_normals_turn_with_the_joints(open_app, add):
    app = open_app(view="normals")
    spawn_camera((0, 1, 4), (0, 1, 0))
    add(skinned_arm())
    component_of(app.find("shoulder")).look_at((-0.6, 0, -0.8))
    assert next_picture(app)[90, 160] / 127.5 - 1 == pytest.approx((0.6, 0, 0.8), abs=0.02)


def test_a_vertex_may_follow_eight_joints(open_app, add):
    app, file = open_app(ambient=(1, 1, 1)), Gltf()
    spawn_camera((0, 0, 7), (0, 0, 0))
    sets = {f"JOINTS_{n}": np.uint8([np.arange(4) + 4 * n] * 4) for n in (0, 1)}
    sets |= {f"WEIGHTS_{n}": [[1 / 8] * 4] * 4 for n in (0, 1)}
    joints = [file.node(translation=[24 * (n == 7), 0, 0]) for n in range(8)]
    file.node(mesh=file.quad(sets), skin=file.add("skins", joints=joints))
    add(file)
    assert red_at(app, [(x, 0, 0) for x in (1.9, 2.1, 3.9, 4.1)]).tolist() == [0, 1, 1, 0]


def test_morph_targets_add_up_for_each_instance(open_app, add):
    app = open_app(ambient=(1, 1, 1))
    spawn_camera((0, 0, 9), (0, 0, 0))
    for weights in ((1, 0.5), (-1, 0)):
        component_of(app.find("quad", under=add(morphing_quad())), Morph).weights = weights
    assert red_at(app, [(4, 2, 0), (-4, 0, 0), (0, 0, 0), (4, 0, 0)]).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("file", "clip"), [(skinned_arm, "bend"), (skinned_arm, "lift"), (morphing_quad, "slide")]
)
def test_an_animated_caster_leaves_no_stale_shadow(open_app, add, file, clip):
    app = open_app()
    spawn_camera((0, 5, 6), (0, 0, 0))
    spawn_floor()
    spawn_sun((0.2, -1, 1))
    animator = Animator(clip, speed=0)
    add(file(), Transform((0, 1, -3)), animator)
    before, animator.time = next_picture(app), 0.7
    cached, app.settings.shadow_cache = next_picture(app), False
    assert (next_picture(app) == cached).all()
    assert (cached != before).any()


@pytest.mark.parametrize("owner", ["root", "node"])
def test_a_models_meshes_do_not_put_out_its_own_light(open_app, add, owner):
    app, file, cube = open_app(), Gltf(), primitive("cube")
    spawn_camera((0, 3, 6), (0, 0, 0))
    spawn_floor()
    shade = file.mesh({"POSITION": cube.positions}, cube.indices.ravel())
    file["meshes"][shade]["primitives"] *= 2
    file["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 13}]}}
    file.node(
        mesh=shade, extensions={"KHR_lights_punctual": {"light": 0}} if owner == "node" else {}
    )
    add(file, Transform((0, 2, 0)), *[LightComponent(attenuation=NO_FALLOFF)] * (owner == "root"))
    assert red_at(app, (0, 0, 0)) > 0.95
    assert app.stats.lights_shadowed == 1
