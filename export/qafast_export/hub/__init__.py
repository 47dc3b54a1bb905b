"""Hugging Face models, as model folders."""
