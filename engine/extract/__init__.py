"""Turns the world into a `Frame`, the plain data that the passes draw. It calls no GL."""
