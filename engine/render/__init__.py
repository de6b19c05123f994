"""Draws a `Frame`, with the programs, uploads and targets that the passes share.

Start with pass_runner.py, then pass_context.py. The passes themselves are engine/systems/*pass.py,
and the GLSL is in shaders/, beside engine/.
"""
