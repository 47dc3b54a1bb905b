"""Text to arrays: tokens, vocabulary, windows and batches. Training and serving share all of it."""
