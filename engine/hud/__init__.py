"""Lays out the HUD's widgets, lets the player work its controls, and paints it."""
