"""The numbers behind a picture, all asked of the engine: derivatives, passes and paths."""
