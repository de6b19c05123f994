"""Reflections: rays from the smooth surfaces in view. See docs/reflections.md."""
