"""A NavAgent is edited in the inspector."""

from engine import Character, NavAgent


def test_the_goal_is_typed_as_a_point_or_chosen_from_a_list(ui, game):
    post = game.spawn("cube", name="post")
    ui.select(game.spawn(agent := NavAgent(), Character()))
    ui.fill("goal", "1, 0, 2", along=0.5)
    assert agent.goal == (1, 0, 2)
    ui.click("##entities")
    ui.click(f"post ({post})")
    assert agent.goal == post
    ui.editor.state.edits.history.undo()
    assert agent.goal == (1, 0, 2)
