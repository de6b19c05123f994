"""Turns a walker to face its way."""

import math

from pyglm import glm

from engine.components import MeshRef, Transform
from engine.components.mesh_ref import model_of
from engine.components.transform import rotation_towards, world_pose
from engine.maths import glm_helpers
from engine.world.journal import component_of


def turn_towards(entity: int, x: float, z: float, most_degrees: float) -> None:
    """Turn an entity about the vertical, by at most some degrees, to face along (x, z).

    Its front is -Z, or +Z if it is a model: glTF and FBX both have a model's front there.
    """
    transform, mesh = component_of(entity, Transform), component_of(entity, MeshRef)
    if not (transform and (x or z)):
        return
    basis = glm_helpers.orientation(world_pose(transform)[0])
    front = glm.dvec3(basis[2]) * (1 if mesh and model_of(mesh) else -1)
    wanted = math.remainder(math.atan2(x, z) - math.atan2(front.x, front.z), math.tau)
    most = math.radians(most_degrees)
    if abs(angle := min(max(wanted, -most), most)) > 1e-9:  # a write would count as a move
        turn = glm.mat3_cast(glm.angleAxis(angle, glm_helpers.UP))
        transform.rotation = rotation_towards(transform, turn * basis)
