"""Turns the world into a `Frame`, the plain data that the passes draw. It calls no GL.

systems/visibility.py drives it, and frame.py defines the result. Meshes and their materials go
through drawables.py, lights through light_tracker.py, and shadow maps through shadow_planner.py.
"""
