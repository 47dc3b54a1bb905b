"""Model folders -> models that are ready to run, and hold one copy of what they have in common."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from qafast.engine.batching import BATCH_TOKENS, TRANSFORMER_BATCH_TOKENS
from qafast.engine.family import Family
from qafast.engine.folder import FRAMING_FILE, GRAPH_FILE, TOKENIZER_FILE, Manifest, ModelFolder
from qafast.engine.session import ElasticSession, Session, check_device
from qafast.engine.subword_family import SubwordFamily
from qafast.engine.transformer import Transformer
from qafast.engine.word_family import WordFamily
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import VECTORS_FILE, WORDS_FILE
from qafast.text.windows import Lengths

Made = TypeVar("Made")
Network = Callable[[Any], Sequence[NDArray[Any]]]  # it takes its family's arrays


class Member(NamedTuple):
    family: Family
    manifest: Manifest
    tokens: tuple[str, ...] = ()  # what sets its tokens and batches, besides its family and lengths

    @property
    def layout(self) -> tuple[str, Lengths, tuple[str, ...]]:
        """Members with equal layouts plan the same tasks, on the same tokens and windows."""
        return self.manifest.family, self.manifest.lengths, self.tokens


_Maker = Callable[[Network, Callable[[], Tokenizer]], Member]


class Loader:
    def __init__(self, folders: Sequence[ModelFolder], device: str, threads: int = 1) -> None:
        check_device(device)
        self.folders, self._device, self._threads = folders, device, threads
        self._shared: dict[tuple[str, ...], Any] = {}
        self._openers: list[Callable[[], Network]] = []
        families = {"words": self._words, "subwords": self._subwords}
        self._makers = [families[folder.manifest.family](folder) for folder in folders]

    def sessions(self) -> list[Network]:
        return [open_session() for open_session in self._openers]

    def members(self, networks: Sequence[Network]) -> list[Member]:
        """With a new word tokenizer, if any needs one."""
        tokenizer = cache(Tokenizer)
        return [make(net, tokenizer) for make, net in zip(self._makers, networks, strict=True)]

    def _words(self, folder: ModelFolder) -> _Maker:
        manifest, budget = folder.manifest, BATCH_TOKENS[self._device]
        words = self._once(folder, folder.vocabulary, WORDS_FILE, VECTORS_FILE)
        self._openers.append(partial(Session, _graph(folder), self._device))
        return lambda network, tokenizer: Member(
            WordFamily(network, tokenizer(), words, manifest.lengths, budget), manifest
        )

    def _subwords(self, folder: ModelFolder) -> _Maker:
        manifest, budget = folder.manifest, TRANSFORMER_BATCH_TOKENS[self._device]
        tokenizer, framing = self._once(folder, folder.subwords, TOKENIZER_FILE), folder.framing()
        tokens = manifest.sha256[TOKENIZER_FILE], manifest.sha256[FRAMING_FILE]
        if self._device == "cpu" and self._threads > 1:
            self._openers.append(partial(ElasticSession, _graph(folder), self._threads))
        else:
            self._openers.append(partial(Session, _graph(folder), self._device))
        return lambda network, _: Member(
            SubwordFamily(Transformer(network, tokenizer, framing, budget), manifest.lengths),
            manifest,
            tokens,
        )

    def _once(self, folder: ModelFolder, load: Callable[[], Made], *files: str) -> Made:
        key = tuple(folder.manifest.sha256[name] for name in files)
        if key not in self._shared:
            self._shared[key] = load()
        made: Made = self._shared[key]
        return made


def _graph(folder: ModelFolder) -> Path:
    return folder.path.resolve() / GRAPH_FILE
