"""Builds the systems, runs each frame, and switches levels.

app.py and api/ have the public `App`, main_loop.py has a frame from top to bottom, and runtime.py
builds the state that the systems share.
"""
