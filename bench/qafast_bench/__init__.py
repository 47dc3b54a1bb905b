"""Speed and accuracy of qafast models and their peers, measured together."""

RIVAL = "bidaf"  # always a row, and what every ratio is to
PAPER_PAIR = "qanet-paper", "bidaf-char"
