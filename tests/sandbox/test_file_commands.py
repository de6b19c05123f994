"""Saving and opening in the sandbox never loses an edit."""

import dataclasses

import esper

from engine import (
    Material,
    MeshRef,
)


@dataclasses.dataclass(frozen=True)
class Wallet:
    coins: int = 3


def test_saving_names_what_it_leaves_out_and_opening_asks_about_unsaved_edits(ui, game, tmp_path):
    game.spawn(Wallet())
    ui.click("Add", "Sphere")
    ui.press("lctrl", "s")
    ui.type("first")
    assert "without Wallet" in ui.words
    ui.click("Add", "Cone")
    for answer, cones in ("Cancel", 1), ("Discard", 0):
        ui.press("lctrl", "o")
        ui.type("first.json")
        assert "would lose your edits" in ui.words
        ui.click(answer)
        assert [it.mesh for _, it in esper.get_component(MeshRef)] == ["sphere", "cone"][
            : 1 + cones
        ]
    ui.click("Add", "Plane")
    ui.press("lctrl", "s")
    assert '"plane"' in (tmp_path / "first.json").read_text()


def test_a_file_that_cannot_be_opened_or_written_loses_nothing(ui, game, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    ui.click("Add", "Cube")
    ui.press("lctrl", "o")
    ui.type("bad.json")
    ui.click("Discard")
    assert "bad.json: line 1" in ui.words
    ui.press("lctrl", "s")
    ui.type("nowhere/scene.json")
    assert "cannot be written" in ui.words
    assert game.has(ui.selected, Material)
    assert not game._runtime.sandbox.allows("Closing", print)


def test_a_switch_of_level_waits_for_an_answer_and_can_save_first(ui, game, tmp_path):
    ui.click("Add", "Cube")
    game.tap("f2")
    game.switch_level("soft-shadows")
    ui.settle()
    assert game.stats.lights == 0
    ui.click("Save")
    ui.type("kept.json")
    assert '"cube"' in (tmp_path / "kept.json").read_text()
    assert game.stats.lights > 0
