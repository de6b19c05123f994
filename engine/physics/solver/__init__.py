"""Wraps Rapier in the engine's types. Positions go in and out in world space, with 64 bits."""

from engine.physics.solver.constraints import Constraint, JointSpec
from engine.physics.solver.conversions import triangles_of
from engine.physics.solver.handles import Handle, Solid
from engine.physics.solver.impacts import SOFTEST_IMPACT, Impact
from engine.physics.solver.joints import linkage_of
from engine.physics.solver.layers import MOST_LAYERS, Layers
from engine.physics.solver.probe import Probe
from engine.physics.solver.queries import Contact, Queries, QueryFilter
from engine.physics.solver.snapshot import RAPIER_VERSION, SolverSnapshot, to_number
from engine.physics.solver.world import Solver

__all__ = [
    "MOST_LAYERS",
    "RAPIER_VERSION",
    "SOFTEST_IMPACT",
    "Constraint",
    "Contact",
    "Handle",
    "Impact",
    "JointSpec",
    "Layers",
    "Probe",
    "Queries",
    "QueryFilter",
    "Solid",
    "Solver",
    "SolverSnapshot",
    "linkage_of",
    "to_number",
    "triangles_of",
]
