"""Holds the methods of `App`, a topic in each file. `App` inherits them all.

Each method checks its arguments and leaves the work to another module. The docstrings are the API
reference, and docs/reference/examples/ has an example for each.
"""
