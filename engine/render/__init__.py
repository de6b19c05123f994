"""Draws a `Frame`: the shaders, uploads and targets that the passes in systems/ share."""
