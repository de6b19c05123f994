"""Reads and writes scene files. docs/scene-files.md describes the format.

reader.py loads a file, which checker.py checks first. To save, capture.py describes the world as
a `SceneDocument`, and writer.py writes that.
"""
