"""Meshes and pictures: read-only data that components share."""
