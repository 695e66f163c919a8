"""Who reviews a change, and what a finding needs in order to count."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

LENSES = {
    "correctness": "Wrong results, missed edge cases, races, leaks, lost errors, and callers that the change breaks.",
    "security": "Injection, missing authentication or authorisation, unsafe paths or parsing, exposed secrets, and "
    "weakened checks. Name the input that an attacker controls.",
    "tests": "New behaviour that no test would notice breaking, and tests that were weakened, cannot fail, or depend "
    "on timing or order.",
    "architecture": "Breaches of the repository's instructions, decisions and layers, repeats of code that it already "
    "has, and broken public interfaces.",
    "operations": "Trouble in production: unsafe migrations and rollbacks, unbounded time or memory, missing timeouts, "
    "and failures that nobody would see.",
    "product": "What users meet: behaviour that differs from the docs or from the change's own aim, misleading "
    "messages, lost work, and barriers to access.",
}
_LEAST_PART_BYTES = 1000


@dataclass(frozen=True, kw_only=True)
class Panel:
    lenses: Sequence[str] | Mapping[str, str] = tuple(LENSES)
    """Each is a built-in lens's name, or `NAME=what to look for`. Or a mapping from names to what to look for."""
    threshold: float = 0.7
    """The least confidence, from 0 to 1, that a finding needs."""
    prove: bool = True
    """Whether to run the tests and fixes that findings bring."""
    part_bytes: int = 60_000
    """How much of the diff one reviewer is given."""

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if self.part_bytes < _LEAST_PART_BYTES:
            raise ValueError(f"a part must have at least {_LEAST_PART_BYTES} bytes, not {self.part_bytes}")
        if not self.concerns():
            raise ValueError("a panel needs at least one lens")

    def concerns(self) -> dict[str, str]:
        """What each lens looks for, by its name."""
        if isinstance(self.lenses, Mapping):
            return dict(_lens(name, concern) for name, concern in self.lenses.items())
        words = [self.lenses] if isinstance(self.lenses, str) else self.lenses
        return dict(_lens(*word.partition("=")[::2]) for word in words)


def _lens(name: str, concern: str) -> tuple[str, str]:
    name = name.strip()
    concern = concern.strip() or LENSES.get(name, "")
    if not (name and concern):
        raise ValueError(f"there is no lens {name!r}; choose from {', '.join(LENSES)}, or give 'NAME=what to look for'")
    return name, concern
