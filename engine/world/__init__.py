"""The esper world, mirrored in arrays that follow it change by change."""
