"""Wraps OpenGL's buffers, textures, programs and targets. No other package calls GL."""
