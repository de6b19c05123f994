"""Reads model files (glTF, FBX, OBJ, STL and PLY), and reads and writes scene files.

models.py chooses the reader for a model file. Each reader returns a `Model`.
"""
