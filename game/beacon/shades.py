"""The shades, which drift about their haunts and hunt whatever they see lit."""

import random
from dataclasses import dataclass

import esper

from abbey import ASSETS, SOUNDS, WANDERER, places
from engine import Animator, App, Character, Material, NavAgent, Transform, Vector
from fires import sparks

CALM, ANGRY = "#58c8ff", "#ff3820"
EYES, WALLS = Vector(0, 1.4, 0), ["default", "column"]


@dataclass
class Shade:
    haunt: Vector
    chance: random.Random
    anger: float = 0  # seconds until it gives up the hunt
    daze: float = 0  # seconds until it takes shape again


def spawn(app: App) -> None:
    for index, at in enumerate(places("s")):
        smoke = Material("unlit", emissive=CALM, emissive_strength=4)
        smoke.shader, smoke.params = ASSETS / "shaders/shade.glsl", {"solid": 1}
        parts = Shade(at, random.Random(index)), NavAgent(at), Character(layer="shade"), smoke
        app.spawn(WANDERER, Animator("walk"), *parts, position=at, shadow=False, tags=["fire 4"])


def scatter(app: App) -> None:
    """Send every shade back to its haunt, harmless for a few seconds."""
    for _, (shade, agent, place) in esper.get_components(Shade, NavAgent, Transform):
        sparks(app, place.position + EYES, 60, CALM)
        place.position = agent.goal = shade.haunt
        shade.anger, shade.daze = 0, 5


def hunt(app: App, prey: Vector, sight: float, speed: float, dt: float) -> bool:
    """Steer the shades, which see the prey from `sight` metres. Return whether any is hunting."""
    shades = esper.get_components(Shade, NavAgent, Transform, Material)
    for entity, (shade, agent, place, smoke) in shades:
        shade.anger, shade.daze = max(shade.anger - dt, 0), max(shade.daze - dt, 0)
        way = prey - place.position
        is_near = not shade.daze and way.length < sight
        if is_near and not app.raycast(place.position + EYES, way, way.length, layers=WALLS):
            if not shade.anger:
                app.play(SOUNDS / "wail.flac", entity, radius=8, volume=0.6)
            shade.anger, agent.goal = 3, prey  # a point, so it goes to where it last saw them
            if way.length < 1:
                app.emit("lost", "The shades have you")
        elif not shade.anger and way.length < 18 and (agent.arrived or agent.unreachable):
            nearby = [at for at in places(".s") if (at - shade.haunt).length < 7]
            agent.goal = shade.chance.choice(nearby)
        agent.speed, smoke.emissive = (speed, ANGRY) if shade.anger else (0.9, CALM)
        smoke.params["solid"] = max(1 - shade.daze / 3, 0)
    return any(shade.anger for _, shade in esper.get_component(Shade))
