"""A ray tracer that shares no code with the engine, and scenes on which to compare the two."""
