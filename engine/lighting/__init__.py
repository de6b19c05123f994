"""Light and shadow maths on arrays, with no world and no GL.

lights.py gathers the lights, clusters.py bins them, and packing.py packs them for the shaders.
cascades.py and shadow_views.py aim the shadow maps, and tile_sizes.py and atlas.py size and place
them. shadow_cache.py knows which are out of date. The shading itself is in
shaders/lights.glsl.
"""
