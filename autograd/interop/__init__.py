"""Where the engine meets the world outside it."""
