"""Decodes the image formats that Pillow does not read."""
