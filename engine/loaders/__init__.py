"""Reads model files (glTF and OBJ), and reads and writes scene files."""
