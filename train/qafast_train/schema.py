"""Parsed TOML or JSON -> dataclasses, with errors that name the key.

Training from a pack needs only torch and numpy, which rules out a library for this.
"""

import math
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

Record = TypeVar("Record")
_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    list: "a list",
    dict: "a table",
}


@dataclass(frozen=True)
class Rule:
    wanted: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Rule("1 or more", lambda value: value > 0)]
Positive = Annotated[float, Rule("more than 0", lambda value: 0 < value < math.inf)]
Share = Annotated[float, Rule("at least 0 and less than 1", lambda value: 0 <= value < 1)]
Fraction = Annotated[float, Rule("from 0 to 1", lambda value: 0 <= value <= 1)]


def parse(kind: type[Record], table: object, place: str = "") -> Record:
    """Raises a ValueError where `table` does not fit the dataclass `kind`."""
    assert is_dataclass(kind)
    given, known = _typed(dict, table, place), {field.name: field for field in fields(kind)}
    prefix = f"{place}." if place else ""
    for key in given:
        if key not in known:
            near = get_close_matches(key, known, 1)
            hint = f'did you mean "{near[0]}"?' if near else f"the keys are {', '.join(known)}"
            raise ValueError(f'unknown key "{prefix}{key}"; {hint}')
    for key, field in known.items():
        if key not in given and field.default is field.default_factory is MISSING:
            raise ValueError(f'the key "{prefix}{key}" is missing')
    return kind(**{key: _value(known[key].type, given[key], prefix + key) for key in given})


def _value(kind: Any, value: Any, place: str) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        value, rule = _value(parts[0], value, place), parts[1]
        return _checked(rule.holds(value), rule.wanted, value, place)
    if origin is Literal:
        return _choice(parts, value, place)
    if origin is UnionType and NoneType in parts:
        return None if value is None else _value(parts[0], value, place)
    if origin is UnionType:
        return _tagged(parts, _typed(dict, value, place), place)
    if origin is list:
        return [_value(parts[0], item, place) for item in _typed(list, value, place)]
    if origin is tuple:
        _checked(len(_typed(list, value, place)) == len(parts), f"{len(parts)} long", value, place)
        return tuple(_value(*pair, place) for pair in zip(parts, value, strict=True))
    if origin is dict:
        return {k: _value(parts[1], v, place) for k, v in _typed(dict, value, place).items()}
    return _typed(kind, value, place) if kind in _NAMES else parse(kind, value, place)


def _tagged(kinds: tuple[Any, ...], table: dict[str, Any], place: str) -> Any:
    """The dataclass that `architecture` names. The first is the default."""
    names = tuple(kind.architecture for kind in kinds)
    name = _choice(names, table.get("architecture", names[0]), f"{place}.architecture")
    return parse(kinds[names.index(name)], {**table, "architecture": name}, place)


def _choice(names: tuple[str, ...], value: Any, place: str) -> str:
    name = str(value).lower()
    _checked(name in names, f"one of {', '.join(names)}", value, place)
    return name


def _typed(kind: type, value: Any, place: str) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    return _checked(type(value) is kind, _NAMES[kind], value, place)


def _checked(right: bool, wanted: str, value: Any, place: str) -> Any:
    if not right:
        raise ValueError(f"{place or 'it'} must be {wanted}, not {value!r}")
    return value
