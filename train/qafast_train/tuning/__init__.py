"""Fine-tuning: a trained model, adapted to a few labels without forgetting what it knew."""
