"""Gives a body its colliders and their mass, and measures it."""

import math
from collections.abc import Mapping
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.physics.shapes import UPRIGHT
from engine.physics.solver.conversions import from_vector, mesh_digest, to_isometry, to_placed_shape
from engine.physics.solver.handles import Handle, Key, Part, Solid
from engine.physics.solver.layers import LayerBits
from engine.physics.solver.motions import Motions

_DENSITY = 40  # kilograms a cubic metre: a wooden crate's, which a person can push
_MESH_THICKNESS = 0.02  # metres that the walls of a kinematic triangle mesh count for
_PAIRS = rapier.ActiveCollisionTypes
_SEEN_BY_TRIGGERS = _PAIRS.default_types() | _PAIRS.KINEMATIC_FIXED | _PAIRS.KINEMATIC_KINEMATIC
_IDENTITY = to_isometry(glm.dvec3(), UPRIGHT)


def add_colliders(
    world: Any,
    body: Handle,
    solids: list[Solid],
    mass: float | None,
    layer_bits: LayerBits,
    built_meshes: Mapping[bytes, Any],
) -> dict[Key, Part]:
    """Add the colliders of a body that has none, and share its mass among them by volume."""
    body.colliders, body.has_trigger = [], any(solid.trigger for solid in solids)
    only_triggers = all(solid.trigger for solid in solids)
    digests = [mesh_digest(solid.shape) for solid in solids]
    built = list(map(to_placed_shape, (it.shape for it in solids), map(built_meshes.get, digests)))
    volumes, parts = [_volume_of(shape) for shape, _ in built], dict[Key, Part]()
    weighed = [v * (only_triggers or not it.trigger) for it, v in zip(solids, volumes, strict=True)]
    density = mass / sum(weighed) if mass and solids else _DENSITY
    for solid, (shape, pose), volume, digest in zip(solids, built, weighed, digests, strict=True):
        builder = (
            rapier.Collider.new(shape)
            .position(to_isometry(*pose))
            .mass(density * volume)
            .sensor(solid.trigger)
            .collision_groups(layer_bits.groups(solid.layers))
            .friction(solid.friction)
            .restitution(solid.bounce)
            .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
            .active_events(rapier.ActiveEvents.COLLISION_EVENTS)
        )
        if solid.trigger:
            builder = builder.active_collision_types(_SEEN_BY_TRIGGERS)
        body.colliders.append(key := world.add_collider(builder, body.key))
        triangles = 0 if solid.shape.triangles is None else len(solid.shape.triangles)
        parts[key] = Part(
            solid.entity, body, shape, pose, solid.trigger, solid.layers, triangles, digest
        )
    body.mass = density * sum(weighed)
    body.native.recompute_mass_properties_from_colliders(world.colliders)
    return parts


def measure(body: Handle, solids: list[Solid], parts: list[Part], motions: Motions) -> None:
    """Note the sizes that say when a body is fast."""
    center, radius, thickness = from_vector(body.native.local_center_of_mass), 0.0, math.inf
    kinds = [solid.shape.kind for solid in solids]
    for part, kind in zip(parts, kinds, strict=True):
        half = from_vector(part.shape.compute_aabb(_IDENTITY).half_extents)
        least, middle, most = sorted(half)
        reach = most if kind == "ball" else glm.length(half)
        radius = max(radius, glm.distance(part.pose.position, center) + reach)
        if kind == "trimesh":
            least = _MESH_THICKNESS
        elif kind == "convex_hull":  # it may be a thin slab that lies across its box
            least = min(least, _volume_of(part.shape) / (8 * middle * most))
        thickness = min(thickness, least)
    row = body.row
    motions.radius[row], motions.thickness[row] = radius, thickness
    motions.lever[row] = 0 if kinds == ["ball"] else radius
    body.is_round = len(kinds) == 1 and kinds[0] in ("ball", "capsule", "cylinder", "cone")
    motions.is_mesh[row] = "trimesh" in kinds


def _volume_of(shape: Any) -> float:
    return max(abs(float(shape.mass_properties(1).mass)), 1e-6)
