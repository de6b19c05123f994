"""Mixes sounds into one stereo stream. Nothing here needs a sound device."""
