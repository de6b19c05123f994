"""Lays out and draws what lies over the scene: text, panels and debug shapes."""
