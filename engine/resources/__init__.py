"""Meshes, images, animation clips, sounds and fonts: read-only data that components share."""
