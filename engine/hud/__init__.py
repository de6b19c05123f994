"""Lays out the HUD's widgets, lets the player use its controls, and paints it."""
