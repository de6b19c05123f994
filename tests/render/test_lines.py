"""A mesh's lines are 3 pixels wide, however they lie."""

import numpy as np
import pytest

from engine import Material, Mesh
from frame_helpers import colors_at, next_picture
from gltf_builder import Gltf
from scene_helpers import spawn_camera, spawn_mesh, spawn_sun

PIXELS_A_METRE = 40


@pytest.fixture
def app(open_app):
    return open_app((200, 120))


def covered(app):
    return next_picture(app)[..., 0] / 255


@pytest.mark.parametrize("msaa", [0, 4])
def test_at_any_angle_and_mirrored_they_are_as_wide_and_lit_from_the_front(app, msaa):
    app.settings.msaa = msaa
    spawn_camera((0, 0, 5), (0, 0, 0), height=3)
    spawn_sun((0, 0, -1))
    for degrees in (0, 30, 45, 90, 200):
        for scale in (1, (-1, 1, 1)):
            end = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])
            line = Mesh([-end, end], normals=[(0, 0, 1)] * 2, mode="lines")
            entity = spawn_mesh((0.003, 0.007, 0), scale, line)
            tolerance = 0.2 if degrees == 45 else 0.03  # there, whole diagonals of samples count
            assert covered(app).sum() == pytest.approx(3 * 2 * PIXELS_A_METRE, rel=tolerance)
            app.destroy(entity)


def test_one_that_passes_behind_the_camera_is_as_wide_near_and_far_and_keeps_its_colours(app):
    spawn_camera((0, 1, 0), (0, 1, -1))
    ends, colors = [(0.001, 0, 20), (0.001, 0, -40)], [(1, 0, 0), (1, 1, 0)]
    spawn_mesh(mesh=Mesh(ends, colors=colors, mode="lines"), shading="unlit")
    assert set(covered(app)[65:].sum(axis=1)) == {3}
    assert colors_at(app, next_picture(app), (0, 0, -4))[1] == pytest.approx(255 * 24 / 60, abs=2)


@pytest.mark.parametrize("deformer", ["morph", 4, 8])
def test_one_that_a_morph_or_a_skin_turns_keeps_its_width(app, tmp_path, deformer):
    """It rests from x = 0 to 1, and its second end is moved to y = 1."""
    app.settings.ambient, file, move = (1, 1, 1), Gltf(), (-1, 1, 0)
    spawn_camera((0, 0, 5), (0, 0, 0), height=3)
    attributes = {"POSITION": [(1, 0, 0), (0, 0, 0)]}
    if deformer == "morph":
        targets = [{"POSITION": file.accessor([move, (0, 0, 0)])}]
        file.node(mesh=file.mesh(attributes, [1, 0], mode=1, targets=targets), weights=[1])
    else:
        joints = [file.node(translation=move if n else (0, 0, 0)) for n in range(deformer + 1)]
        for n in range(deformer // 4):
            attributes[f"JOINTS_{n}"] = np.uint8([np.arange(1, 5) + 4 * n, [0] * 4])
            attributes[f"WEIGHTS_{n}"] = [[1 / deformer] * 4] * 2
        file.node(mesh=file.mesh(attributes, [1, 0], mode=1), skin=file.add("skins", joints=joints))
    app.spawn(file.save(tmp_path / "line.glb"), Material("unlit"), position=(0.003, 0, 0))
    assert covered(app).sum(axis=1).tolist() == [0] * 20 + [3] * 40 + [0] * 60
