"""Speed and accuracy of qafast models and their peers, measured together."""
