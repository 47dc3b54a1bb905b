"""The two operations of an encoder block that can be fused: eager, compiled, and the choice."""
