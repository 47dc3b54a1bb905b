"""Having a model label the training questions, for as long as it is given."""

import logging
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from qafast.errors import OptionError
from qafast.formats.records import Record
from qafast_train.teaching.verdicts import SPANS, Verdict, key_of, open_store

log = logging.getLogger("qafast")
_SAVE_SECONDS = 10


@dataclass(frozen=True)
class Teacher:
    model: str
    labels: Path  # the file that keeps them, which runs and packs may share
    minutes: float | None = None  # for labelling; what is left over stays unlabelled
    threads: int | None = None
    watcher: Callable[[float, str], None] = lambda done, status: None

    def __post_init__(self) -> None:
        if self.minutes is not None and not self.minutes >= 0:
            raise OptionError("the minutes for labelling must be 0 or more")

    def verdicts(self, records: Iterable[Record]) -> dict[bytes, Verdict]:
        """By `key_of`. Their no-answer scores are stretched to put its threshold at 0.5."""
        from qafast.engine.folder import GRAPH_FILE, ModelFolder  # which a bare machine lacks

        manifest = ModelFolder.open(self.model).manifest
        files = [manifest.sha256[GRAPH_FILE], *sorted(manifest.sha256.values()), manifest.threshold]
        identity = blake2b(repr(files).encode(), digest_size=8).hexdigest()
        with open_store(self.labels, identity) as store:
            known = store.read()
            wanted = {key_of(record): record for record in records}
            if self.minutes != 0 and (left := [r for key, r in wanted.items() if key not in known]):
                log.info(f"{self.model} has {len(left):,} questions to label, into {self.labels}")
                self._label(_in_order(left), store.add)
                known = store.read()
        found = {key: known[key] for key in wanted if key in known}
        log.info(f"{len(found):,} of {len(wanted):,} questions have a label from {self.model}")
        return found

    def _label(
        self, records: Sequence[Record], save: Callable[[list[tuple[bytes, Verdict]]], None]
    ) -> None:
        from qafast.engine.voting import rescaled
        from qafast.reader import Reader

        reader, batch = Reader(self.model, threads=self.threads), []
        started = saved = time.monotonic()
        deadline = started + 60 * (self.minutes or math.inf)
        pairs = ((record.question, record.context) for record in records)
        with closing(reader.predict(pairs, top_k=SPANS, errors="yield")) as predictions:
            for done, (record, said) in enumerate(zip(records, predictions, strict=True), 1):
                doubt = rescaled(said.no_answer_score, reader.threshold, 0.5)
                batch.append((key_of(record), Verdict.of(said, doubt)))
                now = time.monotonic()
                if now >= deadline:
                    break
                if now >= saved + _SAVE_SECONDS:
                    save(batch)
                    batch, saved = [], now
                    self.watcher(done / len(records), f"labelling, {done / (now - started):.0f}/s")
        save(batch)


def teacher_of(
    model: str | None,
    labels: Path | None,
    default_labels: Path,
    minutes: float | None,
    threads: int | None,
    watcher: Callable[[float, str], None],
) -> Teacher | None:
    """From a command's options."""
    if model is None and (labels or minutes is not None):
        raise OptionError("--teacher-labels and --teacher-minutes need a --teacher")
    return Teacher(model, labels or default_labels, minutes, threads, watcher) if model else None


def _in_order(records: Iterable[Record]) -> list[Record]:
    """First those that teach nothing without it. Any start of the rest is a fair sample."""
    passages = defaultdict(list)
    for record in records:
        passages[record.labels is not None, record.context].append(record)
    order = list(passages)
    random.Random(0).shuffle(order)
    return [record for key in sorted(order, key=lambda key: key[0]) for record in passages[key]]
