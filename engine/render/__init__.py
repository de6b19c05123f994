"""What the passes share: shaders, uploaded resources and the picture being drawn."""
