"""Examples for `app.input`. Each docstring lists the entries that show the example."""

from engine import HudText, Transform


def overview(app):
    """App.input"""
    app.input.bind("use", "e", "pad_x")

    def update(dt):
        if app.input.pressed("use"):
            app.emit("used")

    app.on("update", update)


def stroke(app):
    """App.input.pressed App.input.keys_pressed App.input.press"""
    app.input.press("space")
    app.step()
    assert app.input.pressed("jump")
    assert app.input.keys_pressed == ("space",)


def held(app):
    """App.input.held"""
    lift = app.get(app.spawn("cube"), Transform)

    def update(dt):
        if app.input.held("e"):
            lift.position.y += 2 * dt

    app.on("update", update)


def released(app):
    """App.input.released App.input.release"""
    app.input.press("e")
    app.step()
    app.input.release("e")
    app.step()
    assert app.input.released("e")


def release_all(app):
    """App.input.release_all"""
    app.input.press("w")
    app.step()
    app.input.release_all()
    app.step()
    assert not app.input.held("forward")


def tilt(app):
    """App.input.amount App.input.tilt"""
    app.input.tilt("pad_lstick_up", 0.3)
    assert app.input.amount("forward") == 0.3


def text(app):
    """App.input.text App.input.type_text"""
    app.input.type_text("Ada")
    app.step()
    assert app.input.text == "Ada"


def motion(app):
    """App.input.mouse_motion App.input.move_mouse"""
    app.input.move_mouse(30, -5)
    app.step()
    assert app.input.mouse_motion == (30, -5)


def position(app):
    """App.input.mouse_position App.input.point_mouse"""
    app.input.point_mouse(320, 180)
    assert app.input.mouse_position == (320, 180)


def captured(app):
    """App.input.mouse_captured"""
    app.input.mouse_captured = False  # while a map is open
    assert not app.input.mouse_captured
    app.input.mouse_captured = None  # as the camera wants


def wheel(app):
    """App.input.wheel App.input.scroll"""
    app.input.scroll(2)
    app.step()
    assert app.input.wheel == 2


def handlers(app):
    """App.input.on_press App.input.on_release"""
    app.spawn(hint := HudText("Find the three fuses", opacity=0))
    app.input.on_press("e", lambda: app.tween(hint, 0.2, opacity=1), "show the hint")
    app.input.on_release("e", lambda: app.tween(hint, 0.2, opacity=0))


def bind(app):
    """App.input.bind App.input.keys"""
    app.input.bind("forward", "i", "up")
    assert app.input.keys("forward") == ("i", "up")


def label(app):
    """App.input.label App.input.label_key"""
    app.input.label_key("w", "z")  # as a French keyboard does
    assert app.input.label("forward") == "Z"
