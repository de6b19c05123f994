"""The esper processors of a frame, one a file. engine/schedule.py puts them in order."""
