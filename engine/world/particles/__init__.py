"""Simulates all the particles of a world at once, as records of their births."""
