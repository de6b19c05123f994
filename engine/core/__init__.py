"""Errors, paths and the plain state that every layer shares."""
