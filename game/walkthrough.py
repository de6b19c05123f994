"""Pier 9: a harbour warehouse at night, with the power out."""

from engine import App, LightComponent
from harbour import cellar, hall, lurker, player, shed, switchboard, warehouse, waterfront, yard
from harbour.air import Air
from harbour.builder import Builder
from harbour.lamps import Lamps
from harbour.menu import add_menu
from harbour.messages import Messages
from harbour.quest import Quest

PLACES = {
    "switchboard": switchboard,
    "hall": hall,
    "warehouse": warehouse,
    "yard": yard,
    "shed": shed,
    "cellar": cellar,
    "waterfront": waterfront,
}
VIEWS = {  # where the player stands, and the point looked at
    "yard": ((-11.2, 0.03, 15.9), (-6.6, 1.47, 14.55)),
    "hall": ((-3.2, 0, -1.4), (2.4, 2.3, -12)),
    "cellar": ((0.6, cellar.FLOOR, -13.7), (-3.6, cellar.FLOOR + 1.35, -12.75)),
    "ending": ((2.2, 0, -20.4), (-0.8, 3.1, -10)),
}


def setup(app: App) -> None:
    level = Builder(app)
    player.spawn(app)
    for name, place in PLACES.items():
        place.build(level)
        level.finish(name)
    lurker.spawn(level)
    messages = Messages(app)
    lamps, air = Lamps(level), Air(app)
    Quest(level, lamps, air, messages)
    add_menu(app)
    app.overlay.keys = False
    player.put(app, *VIEWS["yard"])

    def pose(view: str) -> None:
        """Set up one of VIEWS for a still picture, as in `app.emit("pose", "hall")`."""
        messages.remove()
        player.put(app, *VIEWS[view])
        app.get(app.find("flashlight"), LightComponent).enabled = view in ("yard", "cellar")
        if view == "ending":
            air.lamplight = 1
            lamps.light_all()

    app.on("pose", pose)
