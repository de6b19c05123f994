"""The picture of the scene: its camera, what is drawn over it, and what the mouse does in it."""
