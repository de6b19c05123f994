"""Array, matrix and colour maths. It imports no other part of the engine."""
