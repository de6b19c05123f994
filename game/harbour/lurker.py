"""The creature in the cellar, which moves only while no light is on it."""

import math

import numpy as np

from engine import App, Character, Material, Mesh, NavAgent, Script, Sound, Transform, turned
from harbour import cellar
from harbour.builder import Builder
from harbour.palette import SOUNDS, glowing
from harbour.solids import rings

HOME = (-3.2, cellar.FLOOR, -13)
_SPEED, _REACH = 2.0, 0.85
_DARK = 0.05  # the most light that it will move in
_CHEST = 1.3  # the height at which the light is measured


def spawn(level: Builder) -> None:
    app, drag = level.app, Sound(SOUNDS / "scrape.flac", loop=True, volume=0, radius=3)
    body, agent = Character(height=2, radius=0.35), NavAgent(speed=_SPEED)
    lurker = app.spawn(body, agent, drag, Script(_stalk), position=HOME, name="lurker")
    app.get(lurker, Transform).rotation = turned(-70)
    cloth, hollow = Material(color="#a09d92", roughness=0.9), Material("unlit", color="#050505")
    hiding = Script(cellar.hide_from_above)
    sheet = app.spawn(
        _shroud(), cloth, hiding, parent=lurker, position=(0, _CHEST, 0), name="shroud"
    )
    ball, ember = level.ball, glowing("#ff5a2a", 5)
    for side in (-0.06, 0.06):
        level.shape(ball, (side, 0.56, -0.255), (0.075, 0.11, 0.05), hollow, parent=sheet)
        level.shape(ball, (side, 0.56, -0.28), 0.02, ember, parent=sheet, shadow=False)


def send_home(app: App) -> None:
    app.get(app.find("lurker"), Transform).position = HOME


def _stalk(app: App, lurker: int, dt: float) -> None:
    """Find a way to the player while unlit, and emit "caught" on reaching them."""
    place, agent, player = app.get(lurker, Transform), app.get(lurker, NavAgent), app.find("player")
    eyes = app.get(player, Transform).position
    can_move = cellar.holds(eyes) and app.light_at(app.find("shroud")).level < _DARK
    if can_move and math.hypot(eyes.x - place.position.x, eyes.z - place.position.z) < _REACH:
        app.emit("caught")
    if can_move != (agent.goal == player):
        agent.goal, app.get(lurker, Sound).volume = (player, 0.5) if can_move else (None, 0)


def _shroud() -> Mesh:
    """Return the mesh of a stooping figure under a sheet, with its chest at the origin."""
    head_and_shoulders = [2.06, 2.045, 2.01, *np.linspace(1.96, 1.4, 9)]
    heights = np.array([*head_and_shoulders, 1.1, 0.75, 0.4, 0])[:, None]
    outline = {0: 0.43, 0.9: 0.33, 1.42: 0.32, 1.56: 0.26, 1.68: 0.16, 1.9: 0.15, 2.01: 0.11}
    radii = np.interp(heights, [*outline, 2.045, 2.06], [*outline.values(), 0.06, 0.001])
    around = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    folds = np.sin(9 * around + 1.5 * np.sin(2 * around + heights)) + np.sin(14 * around) / 2
    radii = radii * (1 + 0.11 * folds * (1 - heights / 1.85).clip(min=0) ** 0.6)
    stoop = 0.13 * (heights / 1.9) ** 4
    return rings(radii * np.sin(around), heights - _CHEST, 0.9 * radii * np.cos(around) - stoop)
