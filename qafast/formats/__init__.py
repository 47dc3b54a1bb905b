"""SQuAD JSON, JSON Lines and CSV, in and out."""
