"""Puts things in the world: ready-made ones, on surfaces, and many at once."""
