"""Reads a game's own GLSL with no compiler: its includes, macros, declarations and uniforms."""
