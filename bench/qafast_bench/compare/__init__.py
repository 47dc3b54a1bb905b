"""Recipes compared at equal training time."""
