"""What the sandbox does with a level as a whole: playing it, recovering it, and its prefabs.

play_mode.py has Play and Stop, and recovery.py the copy of unsaved edits.
"""
