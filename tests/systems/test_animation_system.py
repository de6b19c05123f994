import esper
import numpy as np
import pytest
from pyglm import glm

from engine import Animator, GloamError, MeshRef, Morph, ShadowCaster, Transform
from gltf_builder import Gltf, morphing_quad, skinned_arm
from scene_helpers import component_of, spawn_camera, spawn_sun


@pytest.fixture
def play(app, tmp_path):
    """Adds an instance of a file, the arm by default. Gives its Animator and a part's Transform."""

    def play(*arguments, file=None, watch="shoulder", **fields):
        path = tmp_path / "model.glb"
        animator = Animator(*arguments, **fields)
        reference = MeshRef(path if path.exists() else (file or skinned_arm()).save(path))
        root = esper.create_entity(reference, animator, ShadowCaster())
        return animator, component_of(app.find(watch, under=root))

    return play


def heights(app, transform, *steps):
    return [app.step(dt) or round(transform.position.y, 5) for dt in steps]


@pytest.mark.parametrize(
    ("interpolation", "values", "expected"),
    [
        ("STEP", [2, 6], [2, 2, 2, 6]),
        ("LINEAR", [2, 6], [2, 3, 4, 6]),
        # By the specification's formula, leaving at 1 a second and arriving at -2.
        ("CUBICSPLINE", [9, 2, 1, -2, 6, 9], [2, 3.09375, 4.75, 6]),
    ],
)
def test_each_way_of_sampling(app, play, interpolation, values, expected):
    file = Gltf()
    keys = [(0, y, 0) for y in values]
    file.clip("rise", file.node(name="shoulder"), "translation", [1, 3], keys, interpolation)
    _, shoulder = play("rise", file=file, loop=False)
    assert heights(app, shoulder, 0.5, 1, 0.5, 9) == expected


@pytest.mark.parametrize("sign", [1, -1])
def test_a_turn_goes_the_short_way_at_an_even_speed(app, play, sign):
    file = Gltf()
    end = sign * np.array([0, 0, np.sin(np.radians(80)), np.cos(np.radians(80))])
    file.clip("turn", file.node(name="shoulder"), "rotation", [0, 1], [(0, 0, 0, 1), end])
    _, shoulder = play("turn", file=file)
    app.step(0.25)
    assert glm.degrees(glm.roll(shoulder.rotation)) == pytest.approx(40, abs=1e-3)


def test_loop_and_speed(app, play):
    animator, shoulder = play("lift", speed=2)
    assert heights(app, shoulder, 0.25, 0.375) == [2, 1]
    animator.speed = -1
    assert heights(app, shoulder, 0.5) == [3]


def test_a_clip_that_does_not_loop_finishes_and_can_be_played_again(app, play):
    animator, shoulder = play("lift", loop=False)
    assert (heights(app, shoulder, 0.5), animator.finished) == ([2], False)
    assert (heights(app, shoulder, 5), animator.finished) == ([4], True)
    animator.play("lift", loop=False)
    assert (heights(app, shoulder, 0.25), animator.finished) == ([1], False)


def test_each_instance_has_its_own_time_whoever_comes_or_goes(app, play):
    shoulders = [play("lift", time=time)[1] for time in (0.25, 0.5)]
    app.step(0)
    esper.delete_entity(shoulders.pop(0).parent)
    shoulders.append(play("lift")[1])
    app.step(0.25)
    assert [shoulder.position.y for shoulder in shoulders] == [3, 1]


def test_the_old_clip_plays_on_while_it_fades(app, play):
    animator, shoulder = play("lift", fade=0.5)
    app.step(0.25)
    animator.clip = "bend"
    assert heights(app, shoulder, 0, 0.25, 0.25, 0.25) == [1, 2 / 2, 0, 0]
    assert glm.degrees(glm.roll(component_of(app.find("elbow")).rotation)) == pytest.approx(
        67.5, abs=1e-3
    )


def test_a_fade_that_is_cut_short_does_not_jump(app, play):
    animator, shoulder = play("lift", fade=1, speed=0, time=0.5)
    app.step()
    animator.clip = "bend"
    assert heights(app, shoulder, 0.5) == [1]
    animator.clip = None
    assert heights(app, shoulder, 0, 0.5, 0.5) == [1, 0.5, 0]


def test_clips_play_together_and_a_prop_follows_its_bone(app, play):
    play(("bend", "lift"), loop=False)
    esper.create_entity(prop := Transform((0, 1, 0), parent=app.find("elbow")))
    app.step(1)
    assert prop.world_position == pytest.approx((-1, 5, 0), abs=1e-6)


def test_what_no_clip_moves_is_left_to_the_game(app, play):
    _, shoulder = play("bend")
    shoulder.position.y = 7
    assert heights(app, shoulder, 0.1, 0.5) == [7, 7]


def test_a_clip_moves_morph_weights(app, play):
    play("slide", file=morphing_quad(), watch="quad")
    app.step(0.25)
    assert component_of(app.find("quad"), Morph).weights == (0.25, 0)


def test_a_deleted_bone_harms_nothing_that_takes_its_place(app, play):
    play("bend")
    app.step()
    esper.delete_entity(app.find("elbow"))
    app.step()
    esper.create_entity(other := Transform())
    app.step(0.5)
    assert (other.rotation, app.stats.meshes_visible) == (glm.quat(), 1)
    assert Transform().rotation == glm.quat()


def test_a_clip_in_mid_play_follows_a_new_transform_a_new_animator_and_a_new_loop(app, play):
    _, shoulder = play("lift")
    assert heights(app, shoulder, 0.25, 0.125, 0.125) == [1, 1.5, 2]
    root = shoulder.parent
    esper.add_component(app.find("shoulder"), shoulder := Transform(parent=root))
    assert heights(app, shoulder, 0.125, 0.125) == [2.5, 3]
    esper.add_component(root, animator := Animator("lift", speed=2))
    assert heights(app, shoulder, 0.125, 0.125) == [1, 2]
    animator.loop = False
    assert heights(app, shoulder, 0.375) == [4]


def test_two_keys_at_one_time_are_a_jump(app, play):
    file = Gltf()
    keys = [(0, y, 0) for y in (1, 2, 4, 8)]
    file.clip("jump", file.node(name="shoulder"), "translation", [1, 1, 2, 2], keys)
    _, shoulder = play("jump", file=file, loop=False)
    assert heights(app, shoulder, 0.5, 0.5, 0.5, 0.5) == [1, 2, 3, 8]


def test_culling_follows_the_pose(app, play):
    spawn_camera((0, 5.5, 2), (0, 5.5, 0))
    play("lift", loop=False)
    assert [app.step(dt) or app.stats.meshes_visible for dt in (0, 1)] == [0, 1]


def test_culling_follows_a_morph(app, tmp_path):
    spawn_camera((4, 0, 1), (4, 0, 0))
    morph = component_of(app.load(morphing_quad().save(tmp_path / "slider.glb"))["quad"], Morph)
    for weight, visible in ((0, 0), (1, 1), (0, 0)):
        morph["right"] = weight
        app.step()
        assert app.stats.meshes_visible == visible


def test_a_paused_clip_redraws_no_shadow(app, play):
    spawn_sun((1, -1, -1))
    animator, _ = play("bend")
    assert all(app.step() or app.stats.shadow_views_drawn for _ in range(2))
    animator.speed = 0
    app.step()
    assert app.stats.shadow_views_drawn == 0


def test_mistakes_are_named(app, play):
    animator, _ = play("Bend")
    with pytest.raises(GloamError, match=r"model\.glb: unknown clip 'Bend': did you mean 'bend'"):
        app.step()
    animator.clip = "bend"
    app.step()
    esper.create_entity(MeshRef("cube"), Animator())
    with pytest.raises(GloamError, match="belongs on an entity whose MeshRef is a model"):
        app.step()


def test_a_clip_played_backwards_starts_at_its_end(game, tmp_path):
    game.spawn(skinned_arm().save(tmp_path / "arm.glb"), animator := Animator(speed=-1))
    animator.play("lift", loop=False)
    game.advance(0.5, dt=0.25)
    assert (animator.time, animator.finished) == (0.75, False)


def test_a_new_animator_does_not_fade_in_from_the_rest_pose(app, play):
    _, shoulder = play("lift", time=0.5, fade=1)
    assert heights(app, shoulder, 0, 0.1, 0.1) == [2, 2.4, 2.8]


@pytest.mark.parametrize(
    "clips", [["lift"], ["lift", "bend"], ["bend", "lift", "bend"], ["lift", None]]
)
@pytest.mark.parametrize("frames_after_the_change", [0, 2])
def test_a_loaded_game_goes_on_with_its_clips_and_fades(
    app, play, tmp_path, clips, frames_after_the_change
):
    def poses():
        bones = [component_of(app.find(name)) for name in ("shoulder", "elbow")]
        now = [[(*it.position, *it.rotation) for it in bones]]
        return now + [
            app.step(0.1) or [(*it.position, *it.rotation) for it in bones] for _ in range(12)
        ]

    animator, _ = play(fade=1, loop=False)
    for clip in clips:
        app.step(0.3)
        animator.clip = clip
    for _ in range(frames_after_the_change):
        app.step(0.2)
    app.save(save := tmp_path / "save.json")
    expected = poses()
    esper.clear_database()
    app.load(save)
    assert np.array(poses()) == pytest.approx(np.array(expected), abs=1e-6)
    assert "part_of" not in save.read_text()


def test_an_edit_to_an_animated_part_is_saved_and_its_pose_is_not(app, play, tmp_path):
    _, shoulder = play("lift")
    app.step(0.5)
    shoulder.scale = 2
    app.save(save := tmp_path / "save.json")
    assert '"part": "shoulder", "Transform": {"scale": [2.0, 2.0, 2.0]}}' in save.read_text()


@pytest.mark.parametrize("height", [0, 1])
def test_a_part_that_the_game_moved_under_a_paused_clip_stays_there(app, play, tmp_path, height):
    _, shoulder = play("lift", time=0.5, speed=0)
    app.step()
    shoulder.position.y = height  # 0 is its rest pose, and 2 is the clip's
    app.save(save := tmp_path / "save.json")
    esper.clear_database()
    app.load(save)
    app.step()
    assert component_of(app.find("shoulder")).position.y == height
