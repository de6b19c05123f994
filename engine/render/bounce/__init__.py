"""Bounce light: ray-traced probes, corrected by a final gather. See docs/bounce.md."""
