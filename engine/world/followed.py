"""Finds what a `ThirdPerson` follows, and the point that it looks at."""

import math
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Character, MeshRef, ThirdPerson, Transform
from engine.components.transform import transform_of, world_pose
from engine.maths.arrays import Floats
from engine.maths.glm_helpers import UP
from engine.resources.mesh import Mesh, bounding_box
from engine.world.journal import component_of

# As fractions of a Character's height.
_NECK, _CROUCHED, _CORE = 0.85, 0.6, 0.3
_HIDING_RADII = 3  # of a Character: from nearer, its head fills the picture


class Followed(NamedTuple):
    """A ThirdPerson's target, as it is now."""

    entity: int
    transform: Transform
    character: Character | None
    core: glm.dvec3  # a point in its body, which is in no wall even when it crouches
    focus: glm.dvec3  # the point above that to look at


def followed_by(rig: ThirdPerson | None) -> Followed | None:
    """Return a ThirdPerson's target, or None if it has none that has a place."""
    if not (rig and (entity := rig.target) and (transform := transform_of(entity))):
        return None
    (linear, place), height = world_pose(transform), rig.height
    if not (character := component_of(entity, Character)):
        return Followed(entity, transform, None, place, place + UP * (height or 0))
    feet = place - UP * _rise(entity, linear)
    height = _NECK * character.height if height is None else height
    focus = feet + UP * (height * (_CROUCHED if character.crouch else 1))
    return Followed(entity, transform, character, feet + UP * (_CORE * character.height), focus)


def hidden_from(camera: int, position: Floats) -> int | None:
    """Return the target of a camera's ThirdPerson, if that camera is too near to draw it."""
    rig = component_of(camera, ThirdPerson)
    if not (rig and (target := followed_by(rig))):
        return None
    if (least := rig.hide_distance) is None:
        least = _HIDING_RADII * target.character.radius if target.character else 0
    return target.entity if math.dist(target.focus, position) < least else None


def _rise(entity: int, linear: glm.dmat3x3) -> float:
    """Return the height of a Character's Transform above its feet, on which its mesh stands."""
    reference = component_of(entity, MeshRef)
    mesh = reference and vars(MeshRef)["mesh"].resource(reference)
    if not isinstance(mesh, Mesh):
        return 0
    box, upward = bounding_box(mesh), np.array(linear)[1]
    return float(np.abs(upward) @ box[3:] - upward @ box[:3])
