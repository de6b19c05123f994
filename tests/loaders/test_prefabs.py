"""A scene placed in another follows its file, and keeps each copy's own changes."""

import dataclasses
import json

import esper
import pytest

from engine import (
    App,
    Entity,
    GloamError,
    GloamWarning,
    Joint,
    LightComponent,
    Material,
    MeshRef,
    ShadowCaster,
    Transform,
)
from engine.core import limits
from engine.testing import MockGL
from gltf_builder import skinned_arm
from window_driver import wait_until


@dataclasses.dataclass
class Switch:
    lamp: Entity
    delay: float = 0.5
    presses: int = 0


def named(name, **components):
    return {"id": name, "Name": {"text": name}, **components}


def placed(name, file, **components):
    return named(name, MeshRef={"mesh": file}, **components)


POST = named("post", MeshRef={}, Material={"roughness": 0.2}, Switch={"lamp": "bulb"})
BULB = named("bulb", Transform={"position": [0, 2, 0], "parent": "post"}, LightComponent={})
POST["Transform"] = {}


@pytest.fixture
def write(tmp_path):
    def write(name, *entities):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps({"version": 2, "entities": entities}))
        return tmp_path / name

    write("lamp.json", BULB, POST)
    return write


@pytest.fixture(autouse=True)
def _registered(game):
    game.register(Switch)


def part(game, root, name, kind):
    return game.get(game.find(name, under=game.find(root)), kind)


def reopen(game, file):
    game.switch_level(file)
    game.step()


def rows(file):
    return json.loads(file.read_text())["entities"]


def test_each_spawned_copy_has_parts_of_its_own_that_refer_to_each_other(game, write, tmp_path):
    for x in (1, 5):
        root = game.spawn(tmp_path / "lamp.json", position=(x, 0, 0))
        bulb, post = game.find("bulb", under=root), game.find("post", under=root)
        assert game.get(bulb, Transform).world_position == (x, 2, 0)
        assert game.get(post, Switch).lamp == bulb
        assert not game.has(bulb, ShadowCaster)
    game.destroy(root)
    game.step()
    assert game.stats.lights == 1


def test_only_a_copys_changes_are_saved_and_they_outlast_a_new_order(game, write, tmp_path):
    for name in "ab":
        game.spawn(tmp_path / "lamp.json", name=name)
    part(game, "a", "bulb", LightComponent).intensity = 7
    part(game, "a", "post", Switch).presses = 3
    esper.remove_component(game.find("post", under=game.find("b")), Switch)
    game.save(street := tmp_path / "street.json")
    assert [(it.pop("part"), it.pop("part_of") and it) for it in rows(street) if "part" in it] == [
        ("post", {"Switch": {"presses": 3}}),
        ("bulb", {"LightComponent": {"intensity": 7}}),
        ("post", {"Switch": None}),
    ]
    red = BULB | {"LightComponent": {"color": "#ff0000", "intensity": 2}}
    write("lamp.json", named("sign"), POST | {"Switch": {"lamp": "sign", "delay": 9}}, red)
    reopen(game, street)
    lights = [part(game, name, "bulb", LightComponent) for name in "ab"]
    assert [(it.color, it.intensity) for it in lights] == [((1, 0, 0), 7), ((1, 0, 0), 2)]
    assert part(game, "a", "post", Switch) == Switch(game.find("sign", under=game.find("a")), 9, 3)
    assert not game.has(game.find("post", under=game.find("b")), Switch)


@pytest.mark.parametrize("later", [(3, 1, 9, 2), (2, 3), (1, 20, 3)])
def test_a_part_with_no_id_and_no_name_keeps_its_changes_too(game, write, tmp_path, later):
    def row(heights):
        return write("row.json", *({"Transform": {"position": [0, y, 0]}} for y in heights))

    def scaled():
        return [it.position.y for _, it in esper.get_component(Transform) if it.scale.x == 4]

    game.spawn(row((1, 2, 3)))
    next(it for _, it in esper.get_component(Transform) if it.position.y == 2).scale = 4
    game.save(tmp_path / "a.json")
    row(later)
    reopen(game, tmp_path / "a.json")
    assert scaled() == [20 if 20 in later else 2]


def test_changes_to_a_part_that_is_gone_are_named_and_what_hung_from_it_stays(game, write):
    street = write(
        "street.json",
        placed("a", "lamp.json"),
        {"part_of": "a", "part": "bulb", "id": "lit", "LightComponent": {"intensity": 7}},
        named("moth", Transform={"parent": "lit"}, Switch={"lamp": "lit"}),
    )
    write("lamp.json", named("post"))
    with pytest.warns(GloamWarning, match="'a' no longer has the part 'bulb'"):
        ids = game.load(street)
    game.step()
    assert game.get(ids["moth"], Transform).parent == ids["a"]
    assert not esper.entity_exists(game.get(ids["moth"], Switch).lamp)


def test_each_level_of_nesting_overrules_the_one_within(game, write, tmp_path):
    skinned_arm().save(tmp_path / "arm.glb")

    def yard(delay, scale):
        return write(
            "yard.json",
            placed("lamp", "lamp.json"),
            {"part_of": "lamp", "part": "post", "Switch": {"delay": delay}},
            {"part_of": "lamp", "part": "bulb", "LightComponent": {"intensity": delay}},
            placed("dark", "lamp.json"),
            {"part_of": "dark", "part": "bulb", "deleted": True},
            placed("arm", "arm.glb"),
            {"part_of": "arm", "part": "elbow", "id": "joint", "Transform": {"scale": scale}},
            named("ring", Transform={"parent": "joint"}),
        )

    game.spawn(yard(2, 3), name="town")
    game.save(town := tmp_path / "town.json")
    assert len(rows(town)) == 1
    part(game, "lamp", "bulb", LightComponent).range = 8
    part(game, "lamp", "post", Switch).presses = 1
    game.save(town)
    yard(5, 6)
    reopen(game, town)
    bulb, switch = part(game, "lamp", "bulb", LightComponent), part(game, "lamp", "post", Switch)
    assert (bulb.intensity, bulb.range, switch.delay, switch.presses) == (5, 8, 5, 1)
    assert part(game, "arm", "elbow", Transform).scale.x == 6
    assert part(game, "town", "ring", Transform).parent == game.find("elbow")
    assert game.stats.lights == 1
    first = town.read_bytes()
    game.save(town)
    assert town.read_bytes() == first


def test_a_saved_prefab_reaches_the_running_copies(write):
    change = {"part_of": "a", "part": "post", "Material": {"metallic": 1}}
    with App(gl=MockGL(record=False), reload=True) as app:
        app.register(Switch)
        app.load(write("street.json", placed("a", "lamp.json"), change))
        app.step()

        def is_reloaded():
            write("lamp.json", POST | {"Material": {"roughness": 0.9}}, BULB)
            app.step()
            return part(app, "a", "post", Material).roughness == 0.9

        wait_until(is_reloaded)
        assert part(app, "a", "post", Material).metallic == 1


def test_cycles_and_nesting_past_the_limits_are_refused(game, write):
    write("b.json", placed("a", "a.json"))
    with pytest.raises(GloamError, match=r"cycle: b\.json -> a\.json -> b\.json"):
        game.load(write("a.json", placed("b", "b.json")))
    for copies, levels, cause in (10, 9, "entities, and"), (1, 200, "levels of prefabs"):
        top = write("0.json", {})
        for level in range(levels):
            top = write(f"{level + 1}.json", *[{"MeshRef": {"mesh": f"{level}.json"}}] * copies)
        with pytest.raises(GloamError, match=cause):
            game.load(top)
    assert not esper.get_component(MeshRef)


def test_links_cannot_make_a_few_files_be_read_without_end(game, write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PREFAB_FILES", limits.PREFAB_FILES._replace(most=50))
    try:
        for name in "ab":
            (tmp_path / name).symlink_to(".", target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    top = write("0.json", {})
    for level in range(20):
        top = write(f"{level + 1}.json", *(placed(it, f"{it}/{level}.json") for it in "ab"))
    with pytest.raises(GloamError, match="different prefabs"):
        game.load(top)


def test_a_joint_within_a_prefab_ties_each_copys_own_parts(game, write, tmp_path):
    gate = named("gate", RigidBody={}, Joint={"kind": "hinge", "other": "post"})
    for x in (0, 9):
        root = game.spawn(write("gate.json", gate, named("post")), position=(x, 0, 0), name=f"{x}")
        assert part(game, f"{x}", "gate", Joint).other == game.find("post", under=root)
    game.save(tmp_path / "a.json")
    assert len(rows(tmp_path / "a.json")) == 2


def test_a_prefab_reads_from_its_own_folder_and_a_scene_names_none_outside(game, write, tmp_path):
    write("kit/arm.json", placed("arm", "arm.glb"))
    skinned_arm().save(tmp_path / "kit/arm.glb")
    game.load(write("a.json", placed("kit", "kit/arm.json")))
    assert game.find("elbow")
    with pytest.raises(GloamError, match="outside this file's folder"):
        game.load(write("stranger/a.json", placed("lamp", "../lamp.json")))
