"""Wraps Rapier in the engine's types. Positions go in and out in world space, with 64 bits."""

from engine.physics.solver.handles import Handle, Solid
from engine.physics.solver.layers import MOST_LAYERS, Layers
from engine.physics.solver.queries import Contact, Queries, QueryFilter
from engine.physics.solver.snapshot import RAPIER_VERSION, SolverSnapshot
from engine.physics.solver.world import Solver

__all__ = [
    "MOST_LAYERS",
    "RAPIER_VERSION",
    "Contact",
    "Handle",
    "Layers",
    "Queries",
    "QueryFilter",
    "Solid",
    "Solver",
    "SolverSnapshot",
]
