"""Distillation: what a teacher model says of the training questions, and learning from it."""
