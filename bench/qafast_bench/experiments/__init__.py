"""The two reports' experiments on augmentation and ensembles, for any recipe."""
