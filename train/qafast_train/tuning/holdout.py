"""Labels -> those to train on, and those that say when to stop."""

import random
from collections import Counter
from collections.abc import Sequence

from qafast.errors import InputError
from qafast.formats.records import Record

_SHARE, _MOST = 0.15, 1000  # of the questions


def held_out(records: Sequence[Record], seed: int) -> set[str]:
    """Whole passages, so that no score comes from a text that was trained on."""
    sizes = Counter(_plain(record.context) for record in records if record.labels is not None)
    if len(sizes) < 2:
        raise InputError("fine-tuning needs labels on two or more texts, or a --dev file")
    order = sorted(sizes)
    random.Random(f"held out {seed}").shuffle(order)
    chosen, room = set(), min(_SHARE * sizes.total(), _MOST)
    for context in order[:-1]:
        if room <= 0:
            break
        chosen.add(context)
        room -= sizes[context]
    return {record.context for record in records if _plain(record.context) in chosen}


def _plain(context: str) -> str:
    return " ".join(context.casefold().split())
