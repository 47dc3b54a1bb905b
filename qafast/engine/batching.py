"""Windows -> batches of like length, under a budget of tokens."""

from collections.abc import Iterator, Sequence

BATCH_TOKENS = {"cpu": 1024, "cuda": 65_536}  # on a CPU, what stays in its cache
TRANSFORMER_BATCH_TOKENS = {"cpu": 1, "cuda": 16_384}  # 1 means one unpadded window a call


def batches(lengths: Sequence[int], rows: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indexes of windows, longest first. One that is over the budget gets a batch to itself."""
    batch: list[int] = []
    room = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if batch and rows[index] > room:
            yield batch
            batch = []
        if not batch:
            room = budget // lengths[index]
        batch.append(index)
        room -= rows[index]
    if batch:
        yield batch
