"""New labelled examples, made from those of a file."""
