// Writes nothing but the depth that clear_depths.vert gives.
void main() {}
