"""Merges distinct meshes and their maps, so that a level takes few draw calls."""
