"""Shorthand for spawning meshes, lights and cameras in the current esper world."""

import esper
import numpy as np
from pyglm import glm

from engine import Camera, Collider, LightComponent, Material, MeshRef, ShadowCaster, Transform

NO_FALLOFF = (1, 0, 0)  # the `attenuation` of a light that is as bright at any distance


def turned(degrees, axis=(0, 1, 0)):
    """Return a rotation about an axis, worked out by PyGLM and not by the engine."""
    return glm.angleAxis(glm.radians(degrees), glm.normalize(glm.vec3(*axis)))


def looking_at(position, target):
    """Return a Transform at `position` whose -Z points at `target`."""
    transform = Transform(position)
    transform.look_at(target)
    return transform


def component_of(entity, kind=Transform):
    """Return one of an entity's components, by default its Transform."""
    return esper.component_for_entity(entity, kind)


def spawn_box(app, low, high, *components, **place):
    """Spawn a cube that spans two corners. It has a Collider unless given other components."""
    middle, size = np.add(low, high) / 2, np.subtract(high, low)
    return app.spawn("cube", *components or [Collider()], position=middle, scale=size, **place)


def spawn_camera(position, target, **fields):
    """Spawn a Camera that looks at `target`."""
    return esper.create_entity(looking_at(position, target), Camera(**fields))


def spawn_mesh(
    position=(0, 0, 0), scale=1, mesh="cube", rotation=(1, 0, 0, 0), parent=None, **material
):
    """Spawn a shadow caster that by default is a white cube with no highlight."""
    matte = Material(**{"shading": "phong", "specular": (0, 0, 0)} | material)
    transform = Transform(position, rotation, scale, parent)
    return esper.create_entity(transform, MeshRef(mesh), matte, ShadowCaster())


def spawn_floor(side=40, **material):
    """Spawn a square slab whose top is at y = 0."""
    return spawn_mesh((0, -0.1, 0), (side, 0.2, side), **material)


def spawn_light(kind, position, target=None, shadow=True, **fields):
    """Spawn a light that by default casts shadows and does not fade with distance."""
    transform = looking_at(position, target) if target else Transform(position)
    components = [transform, LightComponent(kind, **{"attenuation": NO_FALLOFF} | fields)]
    return esper.create_entity(*components, *[ShadowCaster()] * shadow)


def spawn_sun(direction, **fields):
    """Spawn a directional light that shines along `direction`."""
    return spawn_light("directional", (0, 0, 0), direction, **fields)
