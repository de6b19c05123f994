"""Makes a dense mesh's levels of detail, in another process."""
