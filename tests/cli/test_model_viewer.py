"""`gloam render` and `gloam info` on a model file."""

import json

import pytest

from engine.cli import commands
from frame_helpers import read_pixels
from gltf_builder import Gltf, skinned_arm

pytestmark = pytest.mark.usefixtures("real_gl")


@pytest.mark.parametrize("size", [1e-3, 1, 1e4])
def test_a_model_of_any_size_is_framed_and_lit(run, tmp_path, size):
    file = Gltf()
    red = file.material(pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]})
    file.node(mesh=file.quad(material=red), scale=[size] * 3, translation=[9 * size, 0, 0])
    file.save(tmp_path / "quad.glb")
    assert run("render", "quad.glb", "-o", "out.png", "--size", "80x60") == (0, "")
    is_red = (read_pixels("out.png")[..., 0] > 120) & (read_pixels("out.png")[..., 1] < 50)
    assert is_red.mean() > 0.3
    assert is_red[1:-1, 1:-1].sum() == is_red.sum()


def test_lights_in_candela_do_not_blind_the_viewer(run, tmp_path):
    file = Gltf(
        extensions={"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 54351}]}}
    )
    grey = file.material(
        pbrMetallicRoughness={"baseColorFactor": [0.3] * 3 + [1], "metallicFactor": 0}
    )
    file.node(mesh=file.quad(material=grey))
    file.node(translation=[0, 0, 5], extensions={"KHR_lights_punctual": {"light": 0}})
    file.save(tmp_path / "lit.glb")
    status, said = run("render", "lit.glb", "-o", "out.png", "--size", "40x40")
    assert (status, "lights are scaled" in said) == (0, True)
    assert 120 < read_pixels("out.png")[20, 20, 0] < 200


def test_info_reports_what_was_loaded(tmp_path, capsys):
    path = str(skinned_arm().save(tmp_path / "arm.glb"))
    assert commands.main(["info", path, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [facts[name] for name in ("triangles", "lights", "skins", "animations")] == [4, 0, 1, 2]
    assert facts["bbox"] == {"min": [-0.25, 0, 0], "max": [0.25, 2, 0]}
    commands.main(["info", path])
    assert "0.5 x 2 x 0 m" in capsys.readouterr().out
