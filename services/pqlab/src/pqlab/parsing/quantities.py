"""Durations, rates and shares: read with their units, and written back so that they read the same."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, WithJsonSchema

_QUANTITY = re.compile(r"\+?(-?(?:\d{1,15}(?:[.,]\d{1,15})?|\.\d{1,15}))\s*(\D*)")
_MICROSECONDS = {
    name: size
    for size, names in {
        1: "us µs μs usec microsecond microseconds",
        1_000: "ms msec millisecond milliseconds",
        1_000_000: "s sec secs second seconds",
        60_000_000: "min minute minutes",
        3_600_000_000: "h hour hours",
    }.items()
    for name in names.split()
}
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_RATE_UNIT = re.compile(r"(?i:([kmg]?))(?:((?i:bits?(?:/s|/sec|ps)?)|bps|b/s)|((?i:bytes?/s)|Bps|B/s))")
UNLIMITED = "unlimited"


def _split(value: object, choices: str) -> tuple[Decimal, str]:
    match = _QUANTITY.fullmatch(str(value).strip())
    if not match:
        raise ValueError(f"write a number and a unit, such as {choices}")
    digits, unit = match.groups()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        either = f"{digits.replace(',', '')}{unit} or {digits.replace(',', '.')}{unit}"
        raise ValueError(f"the comma is ambiguous; write {either}")
    number = Decimal(digits.replace(",", "."))
    if not unit and number != 0:
        raise ValueError(f"it needs a unit, such as {choices}")
    return number, unit


def _show(number: float, units: Mapping[str, int]) -> str:
    unit = next((unit for unit, size in reversed(list(units.items())) if number >= size), next(iter(units)))
    return f"{(Decimal(str(number)) / units[unit]).normalize():f}{unit}"


def parse_duration_us(value: object) -> int:
    number, unit = _split(value, "500us, 10ms or 5s")
    if (size := _MICROSECONDS.get(unit.lower() or "s")) is None:
        raise ValueError("use the unit us, ms, s, min or h")
    if (number * size) % 1:
        raise ValueError("use a whole number of microseconds")
    return int(number * size)


def show_duration(microseconds: float) -> str:
    return _show(microseconds, {"ms": 1_000, "s": 1_000_000})


def show_minutes(microseconds: float) -> str:
    return (
        show_duration(microseconds) if microseconds % 60_000_000 else f"{microseconds // 60_000_000:.0f}min"
    )


def parse_rate_bps(value: object) -> int:
    """Infinity has no integer, so `unlimited` is 0."""
    if str(value).strip().lower() == UNLIMITED:
        return 0
    number, unit = _split(value, f"100Mbit, 12.5MB/s or {UNLIMITED}")
    if not (match := _RATE_UNIT.fullmatch(unit.replace(" ", ""))):
        raise ValueError(f"use kbit, Mbit or Gbit for bits, kB/s, MB/s or GB/s for bytes, or {UNLIMITED}")
    rate = int(number * _PREFIXES[match[1].lower()] * (8 if match[3] else 1))
    if not 64_000 <= rate <= 10**11:
        raise ValueError(f"use 64kbit to 100Gbit, or {UNLIMITED}")
    return rate


def show_rate(bits_per_second: float) -> str:
    return (
        _show(bits_per_second, {"kbit": 10**3, "Mbit": 10**6, "Gbit": 10**9})
        if bits_per_second
        else UNLIMITED
    )


def parse_share(value: object) -> float:
    try:
        bare = Decimal(str(value))
        choices = f"{bare}% or {(bare * 100).normalize():f}%" if Decimal("1e-15") <= bare <= 1 else "2%"
    except ArithmeticError:
        choices = "2%"
    number, unit = _split(value, choices)
    if unit.lower() not in ("%", "percent", "") or not 0 <= number <= 100:
        raise ValueError("use 0% to 100%")
    return float(number / 100)


def show_share(share: float) -> str:
    return f"{(Decimal(str(share)) * 100).normalize():f}%"


def parse_factor(value: object) -> float:
    """0.1, 0,1 and 10% are the same."""
    match = re.fullmatch(r"(\d{0,15}[.,]?\d{1,15}(?:[eE][-+]?\d{1,2})?)\s*(%?)", str(value).strip())
    if not match:
        raise ValueError("write a number, such as 0.1 or 10%")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise ValueError("the comma is ambiguous; write a point, or digits alone")
    return float(Decimal(match[1].replace(",", ".")) / (100 if match[2] else 1))


def parse_bound(value: object) -> float:
    """In the unit of the figure that it bounds. A share may be written as 0.05 or as 5%."""
    try:
        return parse_factor(value)
    except ValueError as error:
        if "ambiguous" in str(error):
            raise
        raise ValueError("write a number in the metric's own unit, such as 90, or 5% for a share") from error


def parse_count(value: object) -> object:
    """Lets a whole number be written 10,000 or 10 000. Other forms are left to pydantic."""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([, ']\d{3})+", value):
        return re.sub(r"\D", "", value)
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value):
        raise ValueError("the point is ambiguous; write a whole number with digits alone")
    return value


@dataclass(frozen=True)
class Bounded(AfterValidator):
    """A check that can tell a form its limits."""

    low: str
    high: str


def between(low: float, high: float) -> AfterValidator:
    def check(number: float) -> float:
        if not low <= number <= high:
            raise ValueError(f"use {low:,} to {high:,}")
        return number

    return Bounded(check, str(low), str(high))


def lasting(low: str, high: str) -> AfterValidator:
    def check(microseconds: int) -> int:
        if not parse_duration_us(low) <= microseconds <= parse_duration_us(high):
            raise ValueError(f"use {low} to {high}")
        return microseconds

    return Bounded(check, low, high)


_TEXT: Any = WithJsonSchema({"type": "string"})
Count = Annotated[int, BeforeValidator(parse_count)]
Microseconds = Annotated[int, BeforeValidator(parse_duration_us), PlainSerializer(show_duration), _TEXT]
Minutes = Annotated[int, BeforeValidator(parse_duration_us), PlainSerializer(show_minutes), _TEXT]
Factor = Annotated[float, BeforeValidator(parse_factor)]
BitsPerSecond = Annotated[int, BeforeValidator(parse_rate_bps), PlainSerializer(show_rate), _TEXT]
Share = Annotated[float, BeforeValidator(parse_share), PlainSerializer(show_share), _TEXT]
