"""Implements OpenGL 3.3 core for `MockGL`: its state and its rules, with no pixels.

Each module whose name ends in `_calls` has GL functions, which take the `State` first.
"""
