"""Reads and writes scene files. docs/scene-files.md describes the format."""
