"""Draws a `Frame`, with the programs, uploads and targets that the passes share.

Start with renderer.py. The passes themselves are engine/systems/*_pass.py, and the GLSL is in
shaders/, beside engine/.
"""
