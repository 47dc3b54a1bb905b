"""Small changes to a question, most of which leave it with no answer in its passage."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qafast.text.vocabulary import Vocabulary

_WORD = re.compile(r"\b[a-z]+\b")
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][\w-]+(?: (?:of |de |the )?[A-Z][\w-]+)*")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*")
_ORDERED = (
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"],
    ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
)
_HELPER = re.compile(
    r"\b(is|are|was|were|has|have|had|do|does|did|can|could|would|should|will)(?= )"
)
_NEGATIVE = re.compile(r"\b(?:not|never|no longer|no)(?: |(?=\?))|\b(?:can|won)['’]t|n['’]t\b")
_POSITIVE = {"can": "can", "won": "will"}
_ENDING = re.compile(r"(ed|ing|ly|al|ions?|ers?|s)$")
_HINGE = re.compile(r"of|in|to|for|on|by|with|from|at|as|that|the|when|after|during")
_FUNCTION_WORDS = 300  # the commonest words of a vocabulary
_COMPARED = 60  # candidates


class Edits:
    """Each method gives the changed question, or None where it has nothing to change."""

    def __init__(
        self, vocabulary: Vocabulary, questions: Iterable[str], rng: random.Random
    ) -> None:
        self._rng, self._vectors = rng, vocabulary.vectors
        self._ranks = {word: rank for rank, word in enumerate(vocabulary.words, 1)}
        self._opposites = defaultdict(list)
        for pair in re.split(
            r"[|\n]", Path(__file__).with_name("opposites.txt").read_text().strip()
        ):
            one, other = pair.split()
            self._opposites[one].append(other)
            self._opposites[other].append(one)
        self._by_ending = defaultdict(list)
        for question in questions:
            for found in self._content(question):
                self._by_ending[_ending(found[0])].append(found[0])

    def name(self, question: str, context: str) -> str | None:
        """Another of the passage's names, likelier the more it is of the same kind."""
        asked = list(_NAME.finditer(question))
        others = [n for n in _NAME.findall(context) if not any(w in question for w in n.split())]
        return self._swapped(question, self._rng.choice(asked), others) if asked else None

    def number(self, question: str, context: str) -> str | None:
        rng = self._rng
        if numbers := list(_NUMBER.finditer(question)):
            old = rng.choice(numbers)
            alike = [n for n in _NUMBER.findall(context) if len(n) == len(old[0]) and n != old[0]]
            if alike and rng.random() < 0.6:
                return _put(question, old, rng.choice(alike))
            at = rng.choice([at for at, mark in enumerate(old[0]) if mark.isdigit()][-3:])
            digit = rng.choice([digit for digit in "123456789" if digit != old[0][at]])
            return _put(question, old, old[0][:at] + digit + old[0][at + 1 :])
        for old in _WORD.finditer(question):
            for series in _ORDERED:
                if old[0] in series:
                    return _put(question, old, rng.choice([w for w in series if w != old[0]]))
        return None

    def opposite(self, question: str, context: str) -> str | None:
        """Of a rarer word, for choice: there is always a "to" or a "with"."""
        options = [(old, new) for old in _WORD.finditer(question) for new in self._against(old[0])]
        options = [o for o in options if len(o[0][0]) > 4 or self._rng.random() < _odds(o[0][0])]
        return _put(question, *self._rng.choice(options)) if options else None

    def negation(self, question: str, context: str) -> str | None:
        if negative := _NEGATIVE.search(question):
            return _put(question, negative, _POSITIVE.get(negative[0][:3], ""))
        verb = re.search(r"(?<= )[a-z]{2,}ed\b", question)
        helper = _HELPER.search(question)
        if verb and (not helper or self._rng.random() < 0.5):
            word = self._rng.choice(["not", "never", "no longer"]) if helper else "never"
            return _put(question, verb, f"{word} {verb[0]}")
        if not helper:
            return None
        short = {"can": "can't", "will": "won't"}.get(helper[0], f"{helper[0]}n't")
        apart = not helper[0].startswith("d") and self._rng.random() < 0.6
        return _put(question, helper, f"{helper[0]} not" if apart else short)

    def word(self, question: str, context: str) -> str | None:
        """A verb, noun or adjective, for one with the same ending, mostly from the passage."""
        if not (asked := self._content(question)):
            return None
        old = self._rng.choice(asked)
        near = [m[0] for m in self._content(context) if _ending(m[0]) == _ending(old[0])]
        if not near or self._rng.random() < 0.3:
            near = self._rng.choices(self._by_ending[_ending(old[0])] or [old[0]], k=_COMPARED)
        return self._swapped(question, old, [word for word in near if word[:4] not in question])

    def splice(self, question: str, others: Sequence[str]) -> str | None:
        """The start of this question and the end of another, joined at a word that both have."""
        ours, options = question.split(), set()
        for theirs in map(str.split, others):
            for i, word in enumerate(ours[2:-1], 2):
                if _HINGE.fullmatch(word) and word in theirs[2:-1]:
                    options.add(" ".join([*ours[:i], *theirs[theirs.index(word, 2) :]]))
        new = sorted(options - {question, *others})
        return self._rng.choice(new) if new else None

    def _against(self, word: str) -> list[str]:
        forms = [start + word for start in ("un", "non", "dis", "il", "ir")] + [f"in{word}"] * (
            word.endswith(("ent", "ant", "ble", "ive", "ect", "ly", "al"))
        )
        forms += [word[2:]] * (word.startswith("un") and not word.startswith(("under", "uni")))
        known = [form for form in forms if 0 < self._ranks.get(form, 0) < 30_000 and len(word) > 4]
        return self._opposites.get(word) or known

    def _content(self, text: str) -> list[re.Match[str]]:
        words = _WORD.finditer(text, 1)
        return [m for m in words if len(m[0]) > 3 and self._ranks.get(m[0], 0) > _FUNCTION_WORDS]

    def _swapped(self, question: str, old: re.Match[str], options: list[str]) -> str | None:
        options = list(dict.fromkeys(options))
        if not options:
            return None
        options = self._rng.sample(options, min(len(options), _COMPARED))
        likeness = np.stack(list(map(self._direction, options))) @ self._direction(old[0])
        (new,) = self._rng.choices(options, np.exp(10 * likeness).tolist())
        return _put(question, old, new)

    def _direction(self, phrase: str) -> NDArray[np.float64]:
        vector = self._vectors[[self._ranks.get(word, 0) for word in phrase.lower().split()]].mean(
            0
        )
        direction: NDArray[np.float64] = vector / (np.linalg.norm(vector) or 1)
        return direction


def _odds(word: str) -> float:
    return 0.05 if _HINGE.fullmatch(word) or word in ("many", "much", "up", "over") else 1.0


def _ending(word: str) -> str:
    return found[0] if (found := _ENDING.search(word)) else ""


def _put(question: str, old: re.Match[str], new: str) -> str:
    return question[: old.start()] + new + question[old.end() :]
