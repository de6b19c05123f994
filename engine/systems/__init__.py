"""Holds the esper processors of a frame, one a file. engine/app/main_loop.py lists their order.

The render passes are the files named *_pass.py.
"""
