"""Running a model: jobs -> windows -> batches -> span scores -> predictions."""
