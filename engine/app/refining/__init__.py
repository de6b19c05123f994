"""Refines a still view in software to full size and high quality. refiner.py runs it."""
