"""Point the flashlight at a coloured wall, and the room glows in its colour."""

from engine import App, Camera, FirstPerson, Flashlight, LightComponent, Material, turned

WHITE, RED, GREEN, BLUE = "#e4e4e4", "#e85430", "#3cc060", "#3c78e8"


def setup(app: App) -> None:
    app.settings.quality = "high"  # low quality has no bounce light
    app.settings.ambient = 0, 0, 0  # so all light outside the beam has bounced
    key = app.input.label("switch_bounce")
    app.overlay.caption = f"Point at another wall. {key} switches bounce light off and on"
    eye = Camera(fov=60), FirstPerson(speed=2, fly=True)
    app.spawn(*eye, position=(0.6, 1.5, 2.7), look_at=(-0.1, 1.55, -3))
    beam = LightComponent("spot", intensity=4.5, attenuation=(1, 0, 0.06))
    beam.inner_angle, beam.outer_angle = 10, 14.5
    app.spawn(beam, Flashlight())

    for color, position, scale in (
        (WHITE, (0, -0.1, 0), (6, 0.2, 6)),
        (WHITE, (0, 3.1, 0), (6, 0.2, 6)),
        *((WHITE, (side, 1.5, 0), (0.2, 3, 6)) for side in (-3.1, 3.1)),
        *((WHITE, (0, 1.5, side), (6, 3, 0.2)) for side in (-3.1, 3.1)),
        (RED, (0, 1.5, -3), (3.6, 3, 0.1)),
        (GREEN, (-3, 1.5, 0), (0.1, 3, 3.6)),
        (BLUE, (3, 1.5, 0), (0.1, 3, 3.6)),
    ):
        app.spawn("cube", Material(color=color, roughness=1), position=position, scale=scale)

    plaster = Material(color=WHITE, roughness=1)
    app.spawn("sphere", plaster, position=(-1.9, 0.55, -1.9), scale=1.1)
    app.spawn("cube", plaster, position=(2, 0.45, -1.9), rotation=turned(25), scale=0.9)
    app.spawn("cone", plaster, position=(2, 1.35, -1.9), scale=(0.7, 0.9, 0.7))
