"""The panel of the game's files, and what happens when a file is dropped."""
