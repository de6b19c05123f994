"""Light and shadow mathematics: arrays in, arrays out, and no GPU."""
