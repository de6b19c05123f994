"""Mirrors the esper world in arrays, and answers queries about it. Start with scene.py."""
