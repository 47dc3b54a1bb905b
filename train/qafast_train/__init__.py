"""Training: packs, models, recipes and the trainer."""
