"""What a question and a context may be."""

from qafast.errors import InputError

MAX_CONTEXT_CHARACTERS = 5_000_000
MAX_QUESTION_CHARACTERS = 2_000
_INVISIBLE = str.maketrans("", "", "\u200b\u2060\ufeff")


def check_question(question: object) -> str:
    text = _check_text("question", question, MAX_QUESTION_CHARACTERS)
    if not text.translate(_INVISIBLE).strip():
        raise InputError("the question is blank")
    return text


def check_context(context: object) -> str:
    return _check_text("context", context, MAX_CONTEXT_CHARACTERS)


def _check_text(name: str, text: object, limit: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"the {name} must be a string, not {type(text).__name__}")
    if len(text) > limit:
        raise InputError(f"the {name} has {len(text):,} characters; the limit is {limit:,}")
    return text
