"""A Joint is edited in the inspector."""

from engine import Joint, RigidBody


def test_the_other_end_is_chosen_from_a_list_or_cleared(ui, game):
    post = game.spawn("cube", name="post")
    ui.select(game.spawn("cube", RigidBody(), joint := Joint("hinge")))
    ui.click("##entities")
    ui.click(f"post ({post})")
    assert joint.other == post
    ui.fill("limits", "-10, 80")
    assert joint.limits == (-10, 80)
    ui.fill("other", "None", along=0.5)
    assert joint.other is None
    ui.editor.state.edits.history.undo()
    assert joint.other == post
