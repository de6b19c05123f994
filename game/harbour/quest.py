"""The story: the player opens a door, finds three fuses and throws a switch."""

import functools
import math

import numpy as np

from engine import LightComponent, Material, RigidBody, Transform, turned
from harbour import cellar, hall, lurker, player, switchboard
from harbour.air import Air
from harbour.builder import Builder
from harbour.hands import Hands
from harbour.lamps import Lamps
from harbour.messages import Messages, key_of
from harbour.palette import SOUNDS

FUSES = {
    "yard fuse": (-14.2, 0.93, 5.6),
    "loft fuse": (-7.6, hall.LOFT + 0.93, -19),
    "cellar fuse": (-7.7, cellar.FLOOR + 1.03, -7),
}
_HINTS = {
    "yard fuse": "between the containers in the yard",
    "loft fuse": "up in the loft",
    "cellar fuse": "down in the cellar",
}
_PULL = 3  # metres a second


class Quest:
    """Tracks the fuses, and offers each next action to the player's hands."""

    def __init__(self, level: Builder, lamps: Lamps, air: Air, messages: Messages) -> None:
        self._level, self._app = level, (app := level.app)
        self._lamps, self._air, self._messages = lamps, air, messages
        self._hands = Hands(app, messages.prompt)
        self._found: list[str] = []
        self._fitted = 0
        for name in FUSES:
            self._lay_out(name)
        for crate in app.tagged("crate"):
            self._hands.offer(crate, "pull", functools.partial(self._pull, crate), radius=0.5)
        self._hands.offer(app.find("door"), "slide the door open", self._open_door, radius=1.7)
        self._hands.offer(app.find("switchboard"), "fit fuses", self._fit_fuses, radius=0.8)
        app.on("caught", self._wake_upstairs)
        app.start(self._narrate())
        self._show_goal()

    def _open_door(self) -> None:
        app, door = self._app, self._app.find("door")
        self._hands.withdraw(door)
        app.play(SOUNDS / "door.flac", door, radius=5)
        app.tween(door, 2.4, position=np.add(app.get(door, Transform).position, (3.5, 0, 0)))

    async def _restore_power(self) -> None:
        app, seconds = self._app, round(self._app.time)
        self._hands.withdraw(app.find("switchboard"))
        self._messages.goal.text = ""
        await app.tween(app.find("lever"), 0.35, ease="in", rotation=switchboard.LEVER_ON)
        app.play(SOUNDS / "clunk.flac", switchboard.PLACE, pitch=0.7)
        switchboard.spark(app, 150)
        app.play(SOUNDS / "dawn.flac", volume=0.5)
        app.destroy(app.find("lurker"))
        app.tween(self._air, 3, lamplight=1)
        await self._lamps.light_from(switchboard.PLACE)
        summary = f"{len(self._lamps)} lamps, lit in {seconds // 60}:{seconds % 60:02}."
        ending = f"{summary} Stay and look round, or press {key_of(app, 'pause')}."
        self._messages.say(ending, seconds=9, title="The harbour wakes")

    def _lay_out(self, name: str) -> None:
        fuse = switchboard.fuse(self._level, FUSES[name], name)
        self._hands.offer(fuse, "take the fuse", functools.partial(self._take, name), radius=0.45)

    def _take(self, name: str) -> None:
        fuse = self._app.find(name)
        self._hands.withdraw(fuse)
        self._app.destroy(fuse)
        self._app.play(SOUNDS / "chime.flac", volume=0.4)
        self._found.append(name)
        self._show_goal()

    def _pull(self, crate: int) -> None:
        """Pull a crate towards the player, so that none is ever stuck in a corner."""
        x, _, z = self._app.get(self._app.find("player"), Transform).forward
        scale = -_PULL / (math.hypot(x, z) or 1)
        self._app.get(crate, RigidBody).velocity = x * scale, 0, z * scale

    def _fit_fuses(self) -> None:
        app = self._app
        if self._fitted == len(self._found):
            self._messages.say(f"A fuse is missing. Look {self._next_hint()}.")
            return
        for index in range(self._fitted, len(self._found)):
            fuse = switchboard.fuse(self._level, switchboard.socket_place(index), "fitted fuse")
            app.get(fuse, Transform).rotation = turned(90, (1, 0, 0))
        self._fitted = len(self._found)
        app.play(SOUNDS / "clunk.flac", switchboard.PLACE, volume=0.5, pitch=1.6)
        switchboard.spark(app, 25)
        if self._fitted == len(FUSES):
            pilot = app.find("pilot lamp")
            app.get(pilot, LightComponent).color = app.get(pilot, Material).emissive = "#58ff8a"
            self._hands.offer(app.find("switchboard"), "throw the switch", self._restore_power, 0.8)
        self._show_goal()

    def _wake_upstairs(self) -> None:
        app = self._app
        app.play(SOUNDS / "fright.flac", volume=0.7)
        lurker.send_home(app)
        player.put(app, (7.6, 0, -15), (7.7, -1, -19))
        self._messages.curtain.opacity = 1
        app.tween(self._messages.curtain, 2.5, ease="in", opacity=0)
        drops = "cellar fuse" in self._found[self._fitted :]
        if drops:
            self._found.remove("cellar fuse")
            self._lay_out("cellar fuse")
            self._show_goal()
        loss = ", without the fuse" if drops else ""
        self._messages.say(f"You come to at the top of the stairs{loss}. Keep your light on it.")

    async def _narrate(self) -> None:
        app, say = self._app, self._messages.say
        await app.wait(0.3)
        keys = " ".join(key_of(app, move) for move in player.MOVES)
        labels = {"flashlight": "flashlight", "switch_bounce": "bounce light", "pause": "menu"}
        others = (f"{key_of(app, action)}  {label}" for action, label in labels.items())
        unbroken = (hint.replace(" ", "\u00a0") for hint in (f"{keys}  walk", *others))
        say("        ".join(unbroken), 8, title="Pier 9")
        remarks = {
            (-7.4, 1.7, -3.4): f"The stairs are gone. Push a crate here, and jump with "
            f"{key_of(app, 'jump')}.",
            (7.7, -1.2, -22.4): "Something is dragging itself about down here.",
        }
        camera = app.get(app.find("player"), Transform)
        while remarks:
            await app.wait(0.25)
            for place in [place for place in remarks if math.dist(place, camera.position) < 2.8]:
                say(remarks.pop(place))

    def _next_hint(self) -> str:
        return next(hint for name, hint in _HINTS.items() if name not in self._found)

    def _show_goal(self) -> None:
        if len(self._found) < len(FUSES):
            goal = f"The power is out. Fuses found: {len(self._found)} of {len(FUSES)}\n"
            goal += f"One is {self._next_hint()}"
        elif self._fitted < len(FUSES):
            goal = "Take the fuses to the switchboard, at the far end of the hall"
        else:
            goal = "Throw the switch"
        self._messages.goal.text = goal
