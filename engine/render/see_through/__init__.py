"""Draws blended and transmissive meshes, and their shadows. docs/glass.md describes the result."""
