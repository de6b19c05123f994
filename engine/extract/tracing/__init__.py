"""The parts of `TracedSceneBuilder`, which keeps the data that shaders/ray_tracing.glsl reads."""
