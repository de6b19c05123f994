// The `material` and `light` functions of a material's shader. Include this before any other file.
#include "material_interface.glsl"
#include <hooks: void material(inout Surface s); vec3 light(Surface s, Light l)>
