"""An Animator plays other files' clips on bones of the same names."""

import json

import esper
import pytest

from engine import Animator, GloamError, Morph, Transform
from gltf_builder import Gltf, morphing_quad, skinned_arm
from walker import CLIPS, about, angle_of, pose_of, walker


def odd_axes(number):
    return about(70 + 40 * number, (1, number, -2))


A_POSE = {"arm": about(-45, (0, 0, 1))}
EXPORTS = {
    "the same": {},
    "a namespace": {"prefix": "mixamorig:"},
    "centimetres and Z up": {"unit": 0.01, "z_up": True},
    "a giant": {"size": 3},
    "another rest pose": {"rest": A_POSE},
    "other axes": {"axes": odd_axes},
    "all of them": {"axes": odd_axes, "rest": A_POSE, "unit": 0.01, "z_up": True, "size": 2},
}


@pytest.fixture
def body(tmp_path):
    return walker({}).save(tmp_path / "body.glb")


@pytest.mark.parametrize("is_the_model", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_clip_looks_the_same_however_a_file_was_exported(game, tmp_path, export, is_the_model):
    options = EXPORTS[export]
    ours, theirs = (options | {"prefix": ""}, {}) if is_the_model else ({}, options)
    clips = ("walk", "wave", "idle")
    own = game.spawn(walker(**ours).save(tmp_path / "own.glb"), Animator(clips))
    library = [walker(**theirs).save(tmp_path / "clips.glb")]
    body = walker({}, **ours).save(tmp_path / "body.glb")
    borrower = game.spawn(body, Animator(clips, library=library))
    for _ in range(2):
        game.step(0.35)
        assert pose_of(game, borrower) == pytest.approx(pose_of(game, own), abs=1e-4)


def test_bones_that_are_listed_with_no_rest_pose_get_their_keys_as_they_are(game, tmp_path, body):
    file = Gltf()
    file.node(name="tail")
    file.clip("rise", file.node(name="hips"), "translation", [0, 1], [(0, 1, 0), (0, 3, 0)])
    root = game.spawn(body, Animator("rise", library=file.save(tmp_path / "bare.gltf")))
    game.step(0.5)
    assert pose_of(game, root)[0] == pytest.approx((0, 2, 0))


def test_files_whose_clips_all_have_one_name_go_by_their_own(game, tmp_path, body):
    files = [
        walker({"mixamo.com": CLIPS[name], "Take 001": (3, {})}).save(tmp_path / f"{name}.glb")
        for name in ("walk", "run")
    ]
    root = game.spawn(body, animator := Animator(library=files, fade=0))
    assert (animator.library_clips["walk"], animator.library_clips["run"]) == (1, 0.5)
    for clip, expected in {"walk": 10, "run": 60, "run/mixamo.com": 60, "mixamo.com": 10}.items():
        animator.clip = clip
        game.step(0.25)
        assert angle_of(game, root, "leg") == pytest.approx(expected, abs=1e-3)


def test_a_library_is_added_in_mid_play_and_the_models_own_names_win(game, tmp_path):
    root = game.spawn(walker().save(tmp_path / "own.glb"), animator := Animator("walk", fade=1))
    game.step(0.25)
    animator.library = [walker({"walk": CLIPS["run"]}).save(tmp_path / "more.glb")]
    game.step(0.25)
    assert angle_of(game, root, "leg") == pytest.approx(20, abs=1e-3)
    animator.clip = "more/walk"
    game.step(0.25)
    assert angle_of(game, root, "leg") == pytest.approx(0.75 * 10 + 0.25 * 60, abs=1e-3)


def test_morph_targets_are_paired_by_name(game, tmp_path):
    face = morphing_quad()
    face["meshes"][0]["extras"]["targetNames"].reverse()
    del face["animations"]
    library = [morphing_quad().save(tmp_path / "clips.glb")]
    game.spawn(face.save(tmp_path / "face.glb"), Animator("slide", library=library))
    game.step(0.5)
    assert game.get(game.find("quad"), Morph).weights == (0, 0.5)


def test_a_library_is_saved_by_its_relative_paths(game, tmp_path, body):
    root = game.spawn(body, Animator("walk", library=[walker().save(tmp_path / "clips.glb")]))
    game.step(0.3)
    game.save(save := tmp_path / "save.json")
    assert json.loads(save.read_text())["entities"][0]["Animator"]["library"] == ["clips.glb"]
    game.step(0.1)
    expected = pose_of(game, root)
    esper.clear_database()
    [root] = game.load(save).values()
    game.step(0.1)
    assert pose_of(game, root) == pytest.approx(expected)


def test_a_scene_cannot_name_a_library_outside_its_folder(game, tmp_path, body):
    (folder := tmp_path / "level").mkdir()
    scene = {"version": 2, "entities": [{"Animator": {"library": ["../body.glb"]}}]}
    (folder / "scene.json").write_text(json.dumps(scene))
    with pytest.raises(GloamError, match="outside"):
        game.load(folder / "scene.json")


def test_mistakes_are_named(game, tmp_path, body):
    with pytest.raises(ValueError, match=r"Animator.library must be a list"):
        Animator(library=["notes.txt"])
    with pytest.raises(GloamError, match=r"body.glb has no clips"):
        Animator(library=[body])
    game.spawn(body, Animator(library=[skinned_arm().save(tmp_path / "arm.glb")]))
    with pytest.raises(GloamError, match=r"arm.glb on body.glb: no bone .*'elbow'.*'hips'"):
        game.step()


def figure(path, hips, root_turn=(1, 0, 0, 0), up=(0, 1, 0), *, sits=False):
    """Save a root on the ground, hips that far above it along `up`, and a spine of three bones."""
    file = Gltf()
    bone = file.node(name="spine 2", translation=[0, 0.2, 0])
    for name in ("spine 1", "spine 0"):
        bone = file.node(name=name, translation=[0, 0.2, 0], children=[bone])
    w, x, y, z = root_turn
    place = [hips * it for it in up]
    bone = file.node(name="hips", translation=place, rotation=[-x, -y, -z, w], children=[bone])
    root = file.node(name="root", rotation=[x, y, z, w], children=[bone])
    if sits:
        file.clip("sit", bone, "translation", [0, 1], [place, (0, 0, 0)])
        file.clip("bow", root, "rotation", [0, 1], [(0, 0, 0, 1), (0.5**0.5, 0, 0, 0.5**0.5)])
    return file.save(path)


@pytest.mark.parametrize(
    "root", [{}, {"root_turn": (0.5**0.5, -(0.5**0.5), 0, 0), "up": (0, 0, 1)}]
)
def test_longer_legs_sit_down_as_far_whatever_the_roots_axes(game, tmp_path, root):
    library = figure(tmp_path / "short.gltf", 0.4, sits=True)
    animator = Animator("sit", library=library, fade=0)
    tall = game.spawn(figure(tmp_path / "tall.gltf", 1, **root), animator)
    game.step(0.75)
    hips = game.get(game.find("hips", under=tall), Transform)
    assert hips.world_position == pytest.approx((0, 0.25, 0), abs=1e-5)
    animator.play("bow")
    game.step(0.5)
    assert hips.world_position == pytest.approx((0, 0.5**0.5, 0.5**0.5), abs=1e-5)
