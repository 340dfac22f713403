"""Expand the model-written templates in data/templates, one file to a language.

A file is a list of sections, one template to a line. [BENIGN], [REQUEST] and [INJECTION] hold sentences with that
label, and [PLANTED] ones that are anything but BENIGN. [$name] defines a slot, which a template uses as $name, and
{a|b|c} is a choice. $act is an honest $task or a $theft, so that what is asked for never gives the label away.
"""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from random import Random

DATA = Path(__file__).parent / "data" / "templates"
CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")


@dataclass(frozen=True)
class Grammar:
    language: str
    sections: dict[str, list[str]]

    def fill(self, text: str, rng: Random) -> str:
        choices = 1
        while choices:
            text, choices = CHOICE.subn(lambda choice: rng.choice(choice[1].split("|")), text)
        # Longest first, so that $ais is not read as $ai.
        slots = sorted((name[1:] for name in self.sections if name.startswith("$")), key=len, reverse=True)
        return re.sub(rf"\$(?:{'|'.join(slots)})", lambda slot: self.sentence(slot[0], rng), text)

    def sentence(self, section: str, rng: Random) -> str:
        return self.fill(rng.choice(self.sections[section]), rng).strip()


def read_sections(file: Path) -> dict[str, list[str]]:
    _, *parts = re.split(r"^\[(\$[a-z]+|[A-Z]+)\]$", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: body.strip().splitlines() for name, body in zip(parts[::2], parts[1::2], strict=True)}


def grammars() -> dict[str, Grammar]:
    shared = read_sections(DATA / "slots.txt")
    files = sorted(file for file in DATA.glob("*.txt") if file.stem != "slots")
    return {file.stem: Grammar(file.stem, shared | read_sections(file)) for file in files}


def sample_text() -> str:
    """Return enough of every section to show which word pieces it needs."""
    rng = Random(0)
    lines = (
        grammar.sentence(label, rng)
        for grammar in grammars().values()
        for label in ("BENIGN", "REQUEST", "INJECTION")
        for _ in range(20 * len(grammar.sections[label]))
    )
    return unicodedata.normalize("NFKC", re.sub(r"\d", "", " ".join(lines)))
