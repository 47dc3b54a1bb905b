"""The architectures. Each maps a `Batch` to `Logits`."""
