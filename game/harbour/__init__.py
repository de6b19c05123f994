"""The walkthrough: its places, and the rules of its game."""
