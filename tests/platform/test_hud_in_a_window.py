"""The HUD's controls and the pause menu in a real window, under Xvfb."""

GAME = """
from engine import *
def setup(app):
    app.spawn(Camera(), FirstPerson())
    log, entry = [], HudEntry(anchor="bottom", width=200)
    app.spawn(entry)
    app.spawn(HudButton("Go", lambda: log.append("go"), "top-left", width=30))
    app.input.on_press("mouse_left", lambda: log.append("shot"))
    app.input.on_press("jump", lambda: log.append("jump"))
    PauseMenu(app)
    Reporter(app, lambda app: dict(log=log, value=entry.value, paused=app.paused, size=app.size,
        captured=app.input.mouse_captured, files=[it.name for it in app.user_folder.iterdir()]))
    app.input.bind("leave", "q")
"""


def test_real_clicks_and_keys_work_the_controls_and_do_not_reach_the_game(launch):
    player = launch(GAME)
    (width, height), move = player.do()["size"], f"mousemove --window {player.window}"
    assert not player.do("key q")["captured"]
    state = player.do(f"{move} 15 15 click 1")
    assert (state["log"], state["captured"]) == (["shot", "go"], False)

    player.do(f"{move} {width // 2} {height - 15} click 1")
    player.do("key H i space ctrl+a ctrl+c End ctrl+v BackSpace")
    state = player.do("key Return")
    assert (state["value"], state["log"], state["captured"]) == ("Hi Hi", ["shot", "go"], False)
    assert player.do(f"{move} 200 150 click 1")["captured"]

    state = player.do("key Escape Down Return Left")
    assert (state["paused"], state["captured"], state["files"]) == (True, False, ["settings.json"])
    player.do("key Down Down Down Down Return")
    player.wait_for(lambda state: state["size"][0] > width)
    state = player.do("key Escape Escape")
    assert (state["paused"], state["captured"]) == (False, True)
