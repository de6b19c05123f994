"""Wraps Rapier in the engine's types. Positions go in and out in world space, with 64 bits."""

from engine.physics.solver.handles import Handle, Solid
from engine.physics.solver.queries import Contact, Queries
from engine.physics.solver.snapshot import RAPIER_VERSION, SolverSnapshot
from engine.physics.solver.world import Solver

__all__ = ["RAPIER_VERSION", "Contact", "Handle", "Queries", "Solid", "Solver", "SolverSnapshot"]
