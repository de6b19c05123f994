"""Plays clips on models: libraries, blends, layers, events and root motion."""
