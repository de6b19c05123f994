"""The walkthrough's level: a yard, and north of it (towards -Z) a house of two rooms."""
