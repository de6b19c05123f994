"""Light and shadow maths on arrays, with no world and no GL."""
