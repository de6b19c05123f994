"""Buffers, textures, programs and targets: the only code that calls OpenGL."""
