"""SQuAD JSON, JSON Lines, CSV and Parquet, in and out."""
