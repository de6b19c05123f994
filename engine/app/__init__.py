"""Builds the systems, runs each frame, and switches levels."""
