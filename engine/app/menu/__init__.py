"""The ready-made pause menu, and the file in which it keeps the player's choices."""
