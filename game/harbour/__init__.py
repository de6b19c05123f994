"""The walkthrough game: a module for each place, and the rules of its story."""
