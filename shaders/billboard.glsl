// Turns a QuadMesh to face the view. In a shadow map that is the light's, so its shadow is whole.

// Returns a matrix with the position and the scale of this one.
mat4x3 facing_view(mat4x3 world_from_model, mat4 projection) {
    mat4 rows = transpose(projection);
    vec3 right = normalize(rows[0].xyz), up = normalize(rows[1].xyz), back = cross(right, up);
    if (UPRIGHT) {
        // From straight above, the top of the view says which way is ahead.
        vec2 level = length(back.xz) > 1e-3 ? normalize(back.xz) : -back.y * normalize(up.xz);
        up = vec3(0.0, 1.0, 0.0);
        back = vec3(level.x, 0.0, level.y);
        right = cross(up, back);
    }
    // A mirrored entity's triangles are wound the other way, so it is flipped as a mesh would be.
    float width = length(world_from_model[0]) * (determinant(mat3(world_from_model)) < 0.0 ? -1.0 : 1.0);
    return mat4x3(right * width, up * length(world_from_model[1]), back * abs(width), world_from_model[3]);
}
