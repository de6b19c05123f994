"""Scripts, scene files and models."""
