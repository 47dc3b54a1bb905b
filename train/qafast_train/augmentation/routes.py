"""Which models take a question to another language and back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qafast.errors import OptionError

_NAMES = {
    **{"ar": "Arabic", "de": "German", "es": "Spanish", "fi": "Finnish", "fr": "French"},
    **{"it": "Italian", "ro": "Romanian", "ru": "Russian", "zh": "Chinese"},
}
_MARIAN_OUT, _MARIAN_BACK = "Helsinki-NLP/opus-mt-en-{code}", "Helsinki-NLP/opus-mt-{code}-en"
_MARIAN_PREFIXES = {"ar": ">>ara<< ", "zh": ">>cmn_Hans<< "}  # these models write several forms
PAPER_LANGUAGES = "ar", "zh", "fr", "fi", "it", "ru", "es"


class Leg(NamedTuple):
    model: str
    prefix: str


class Route(NamedTuple):
    language: str
    forward: Leg
    backward: Leg
    beams: int | None


@dataclass(frozen=True)
class Routes:
    """In each text, {code} stands for a language's code and {language} for its English name."""

    forward_model: str | None = None  # Marian's
    backward_model: str | None = None
    forward_prefix: str | None = None
    backward_prefix: str | None = None
    beams: int | None = None  # the model's own

    def each(self, languages: Sequence[str] | None) -> list[Route]:
        """With no languages, Marian goes through the report's seven."""
        if not languages and (self.forward_model or self.backward_model):
            raise OptionError("give the --language that your models translate through")
        routes = list(dict.fromkeys(map(self.through, languages or PAPER_LANGUAGES)))
        if len({route.forward for route in routes}) < len(routes):
            raise OptionError(
                "every language would get the same translation; put {code} or {language} in the "
                "forward model's name or prefix"
            )
        return routes

    def through(self, language: str) -> Route:
        codes = {name.lower(): code for code, name in _NAMES.items()}
        code = language.strip().lower()
        code = codes.get(code, code)
        if not re.fullmatch(r"[a-z][a-z_-]*", code):
            raise OptionError(f'"{language}" is not a language code, such as fr')

        def fill(text: str) -> str:
            if "{language}" in text and code not in _NAMES:
                raise OptionError(
                    f'no name is known for "{code}"; write it in place of {{language}}'
                )
            return text.replace("{code}", code).replace("{language}", _NAMES.get(code, ""))

        prefix = self.forward_prefix
        if prefix is None:
            prefix = "" if self.forward_model else _MARIAN_PREFIXES.get(code, "")
        forward = Leg(fill(self.forward_model or _MARIAN_OUT), fill(prefix))
        backward = Leg(fill(self.backward_model or _MARIAN_BACK), fill(self.backward_prefix or ""))
        return Route(code, forward, backward, self.beams)
