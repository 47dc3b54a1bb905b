"""A training run -> a verified model folder."""
