"""Scripts and scene files."""
