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
_EVEN_INERTIA = 1e-6  # moments that differ by this share differ only by rounding
_PAIRS = rapier.ActiveCollisionTypes
_SEEN_BY_TRIGGERS = _PAIRS.default_types() | _PAIRS.KINEMATIC_FIXED | _PAIRS.KINEMATIC_KINEMATIC
_IDENTITY = to_isometry(glm.dvec3(), UPRIGHT)


def make_part(body: Handle, solid: Solid, built_meshes: Mapping[bytes, Any]) -> Part:
    """Build a solid's shape, unless it is among `built_meshes`, and measure it."""
    kind, digest = solid.shape.kind, mesh_digest(solid.shape)
    shape, pose = to_placed_shape(solid.shape, built_meshes.get(digest))
    half, volume = from_vector(shape.compute_aabb(_IDENTITY).half_extents), _volume_of(shape)
    least, middle, most = sorted(half)
    if kind == "trimesh":
        least = _MESH_THICKNESS
    elif kind == "convex_hull":  # it may be a thin slab that lies across its box
        least = min(least, volume / (8 * middle * most))
    triangles = 0 if solid.shape.triangles is None else len(solid.shape.triangles)
    sizes = volume, most if kind == "ball" else glm.length(half), least
    return Part(
        solid.entity,
        body,
        shape,
        pose,
        solid.trigger,
        solid.layers,
        triangles,
        digest,
        kind,
        *sizes,
    )


def weigh(
    world: Any, body: Handle, kept: dict[Key, Part], parts: list[Part], mass: float | None
) -> None:
    """Share a body's mass among all its `parts` by volume, and tell those that it has `kept`."""
    solid_volumes = [it.volume for it in parts if not it.trigger]
    volume = sum(solid_volumes or [it.volume for it in parts])
    density = mass / volume if mass and parts else _DENSITY
    before, body.density = body.density, (density, 0 if solid_volumes else density)
    body.mass = density * volume
    for key, part in kept.items() if body.density != before else ():
        world.colliders[key].mass = _mass_of(part)


def add_collider(world: Any, part: Part, solid: Solid, layer_bits: LayerBits) -> Key:
    """Add a part of a body that has been weighed."""
    builder = (
        rapier.Collider.new(part.shape)
        .position(to_isometry(*part.pose))
        .mass(_mass_of(part))
        .sensor(solid.trigger)
        .collision_groups(layer_bits.groups(solid.layers))
        .friction(solid.friction)
        .restitution(solid.bounce)
        .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
        .active_events(rapier.ActiveEvents.COLLISION_EVENTS)
    )
    if solid.trigger:
        builder = builder.active_collision_types(_SEEN_BY_TRIGGERS)
    return world.add_collider(builder, part.body.key)


def measure(body: Handle, parts: list[Part], motions: Motions) -> None:
    """Note what a body is made of, and the sizes that say when it is fast."""
    center, row = from_vector(body.native.local_center_of_mass), body.row
    radius = max((glm.distance(it.pose.position, center) + it.reach for it in parts), default=0.0)
    kinds = [it.kind for it in parts]
    motions.radius[row], motions.lever[row] = radius, 0 if kinds == ["ball"] else radius
    motions.thickness[row] = min((it.thickness for it in parts), default=math.inf)
    motions.is_mesh[row] = "trimesh" in kinds
    body.is_round = len(kinds) == 1 and kinds[0] in ("ball", "capsule", "cylinder", "cone")
    body.has_trigger = any(it.trigger for it in parts)


def choose_gyroscopic_forces(body: Handle) -> None:
    """Switch off gyroscopic forces for a body on which they are zero, such as a cube or a ball.

    They are a fifth of its step in free flight. `Joints` decides for a body with joints.
    """
    if not body.joints:
        least, _, most = sorted(body.native.mass_properties.principal_inertia.to_tuple())
        body.native.gyroscopic_forces_enabled = most - least > _EVEN_INERTIA * most


def _mass_of(part: Part) -> float:
    return part.body.density[part.trigger] * part.volume


def _volume_of(shape: Any) -> float:
    return max(abs(float(shape.mass_properties(1).mass)), 1e-6)
