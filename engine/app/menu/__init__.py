"""The ready pause and settings menu, and the file in which it keeps the player's choices."""
