"""Rapier, in the engine's terms. Positions that go in and out are in the world, with 64 bits."""

from engine.physics.solver.handles import Handle, Solid
from engine.physics.solver.queries import Contact, Queries
from engine.physics.solver.world import Solver

__all__ = ["Contact", "Handle", "Queries", "Solid", "Solver"]
