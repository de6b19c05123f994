"""The esper processors of a frame, one a file. engine/app/schedule.py puts them in order."""
