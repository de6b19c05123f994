"""The sandbox edits emitters, and copies sprites."""

from engine import Particles, Sprite
from engine.sandbox.duplication import duplicate
from engine.world.instances import DrawnAs


def test_keys_are_typed_into_a_curve_and_removed_from_a_gradient(ui, game):
    ui.select(game.spawn(particles := Particles(color="#ff0000", tint=("#ff0000", "#0000ff"))))
    ui.fill("size", "0.5, 2")
    ui.click("-")
    assert (particles.size, particles.tint) == ((0.5, 2), (1, 0, 0))


def test_a_prewarmed_emitter_shows_an_edit_while_time_stands_still(ui, game):
    ui.select(game.spawn(particles := Particles(rate=10, prewarm=True)))
    assert particles.count == 10
    ui.editor.state.edits.assign(particles, "rate", 30)
    ui.settle()
    assert particles.count == 30


def test_a_copy_of_a_sprite_has_a_look_of_its_own(game):
    original = game.spawn(Sprite(color=(1, 0, 0)))
    game.step()
    copy = duplicate({original}, [original])[original]
    game.get(copy, Sprite).color = 0, 0, 1
    game.step()
    colors = [game.get(it, DrawnAs).material.color for it in (original, copy)]
    assert colors == [(1, 0, 0), (0, 0, 1)]
