"""Turns the world into a `Frame`, the plain data that the passes draw. It calls no GL.

systems/visibility.py drives it, and frame.py defines the result. Cameras go through cameras.py,
meshes and their materials through drawables.py and batching.py, lights through light_tracker.py,
shadow maps through shadow_planner.py, and the settings through effects.py. views.py puts those
together for each camera.
"""
