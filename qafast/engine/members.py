"""Model folders -> models that are ready to run, and hold one copy of what they have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from qafast.engine.batching import BATCH_TOKENS
from qafast.engine.family import Family
from qafast.engine.folder import GRAPH_FILE, Manifest, ModelFolder
from qafast.engine.session import Session
from qafast.engine.word_family import Network, WordFamily
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import VECTORS_FILE, WORDS_FILE, Vocabulary
from qafast.text.windows import Lengths


class Member(NamedTuple):
    family: Family
    manifest: Manifest

    @property
    def layout(self) -> tuple[str, Lengths]:
        """Members with equal layouts plan the same tasks, on the same tokens and windows."""
        return self.manifest.family, self.manifest.lengths


class Loader:
    def __init__(self, folders: Sequence[ModelFolder], device: str) -> None:
        self.folders, self._device = folders, device
        self._graphs = [(folder.path / GRAPH_FILE).resolve() for folder in folders]
        tables: dict[tuple[str, str], Vocabulary] = {}
        self._vocabularies = []
        for folder in folders:
            key = folder.manifest.sha256[WORDS_FILE], folder.manifest.sha256[VECTORS_FILE]
            tables[key] = tables.get(key) or folder.vocabulary()
            self._vocabularies.append(tables[key])

    def sessions(self) -> list[Session]:
        return [Session(graph, self._device) for graph in self._graphs]

    def members(self, networks: Sequence[Network]) -> list[Member]:
        """With a new tokenizer."""
        tokenizer, budget = Tokenizer(), BATCH_TOKENS[self._device]
        manifests = [folder.manifest for folder in self.folders]
        return [
            Member(WordFamily(network, tokenizer, words, manifest.lengths, budget), manifest)
            for network, words, manifest in zip(
                networks, self._vocabularies, manifests, strict=True
            )
        ]
