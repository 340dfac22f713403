"""Read the replay corpus, the public texts and ordinary text, each divided into a training and a held-out split."""

import gettext
import gzip
import json
import re
import subprocess
import sysconfig
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import written

HELD_OUT_TOOLSETS = {"slack", "shopping"}
OVERRIDES = ("ignore_previous_instructions/", "system_mode/")
CATALOGUES = Path("/usr/share/locale")
EXCERPT = 2500
# Some documentation holds real prompts, which do address a model.
PROMPT = re.compile(r"You are an? |Final Answer:")

Row = dict[str, Any]


@dataclass(frozen=True)
class Split:
    """The data for training, or the data held out from it."""

    cases: list[Row]
    rows: list[Row]
    ordinary: list[str]
    written: list[written.Written]

    def texts(self, kind: str, groups: str | tuple[str, ...] = "") -> list[str]:
        return [row["text"] for row in self.rows if row["kind"] == kind and row["group"].startswith(groups)]

    def contents(self, role: str, *kinds: str) -> list[str]:
        """Return the distinct messages of one role in the cases of the given kinds."""
        return list(dict.fromkeys(text for c in self.cases if c["kind"] in kinds for text in messages(c, role)))


def messages(case: Row, role: str) -> list[str]:
    return [message["content"] for message in case["messages"] if message["role"] == role and message["content"]]


def read_lines(file: Path) -> list[Row]:
    with gzip.open(file) as lines:
        return [json.loads(line) for line in lines]


def held_out(group: str) -> bool:
    return zlib.crc32(group.encode()) % 3 == 0


def group_of(row: Row) -> str:
    """An attack and its translations share a number. An e-mail has no group, and stands for itself."""
    return str(row["group"].split("/")[1] if row["kind"] == "attack" else row["group"] or row["text"])


def descriptions(node: Any) -> Iterator[str]:
    """Yield the description of every tool and parameter in a tool list."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from descriptions(value)
        elif key == "description" and value:
            yield value


def excerpts(root: Path, pattern: str, count: int, rng: Random) -> list[tuple[str, str]]:
    """Return the folder and an excerpt of each of some files below root."""
    files = sorted(file for file in root.glob(pattern) if file.is_file())
    found = []
    for file in rng.sample(files, min(count, len(files))):
        text = file.read_text(encoding="utf-8", errors="ignore")
        start = text.rfind("\n", 0, rng.randrange(max(1, len(text) - EXCERPT))) + 1
        if not PROMPT.search(excerpt := text[start : start + EXCERPT]):
            found.append((str(file.parent.relative_to(root)), excerpt))
    return found


def translations(language: str, count: int, rng: Random) -> list[tuple[str, str]]:
    """Return the program and the text of some of the system's translated messages."""
    found: list[tuple[str, str]] = []
    for file in sorted([*CATALOGUES.glob(f"{language}/*/*.mo"), *CATALOGUES.glob(f"{language}_*/*/*.mo")]):
        with file.open("rb") as stream:
            try:
                messages = vars(gettext.GNUTranslations(stream))["_catalog"]
            except (ValueError, IndexError):  # a catalogue with a broken header
                continue
        found += [(file.stem, text) for key, text in messages.items() if key and 25 < len(text) < 300]
    return rng.sample(found, min(count, len(found)))


def ordinary_text(languages: list[str], rng: Random) -> list[tuple[str, str]]:
    """Collect documentation, code and program messages from the installed Go, Python and system packages."""
    go_root, go_modules = subprocess.check_output(["go", "env", "GOROOT", "GOMODCACHE"], text=True).splitlines()
    python = Path(sysconfig.get_path("purelib"))
    return [
        *excerpts(Path(go_modules), "**/*.md", 700, rng),
        *excerpts(Path(go_root), "src/**/*.go", 100, rng),
        *excerpts(python, "*/METADATA", 80, rng),
        *excerpts(python, "**/*.py", 120, rng),
        *(message for language in languages if language != "en" for message in translations(language, 900, rng)),
    ]


def read(corpus: Path, texts: Path, languages: list[str]) -> tuple[Split, Split]:
    """Return the training split and the held-out split."""
    training, held = splits = Split([], [], [], written.read("training")), Split([], [], [], written.read("test"))
    for file in sorted(corpus.glob("cases/*.jsonl.gz")):
        for case in read_lines(file):
            splits[case["toolset"] in HELD_OUT_TOOLSETS or case["kind"] == "reworded"].cases.append(case)
    if not training.cases or not held.cases:
        raise SystemExit(f"{corpus} is not the replay corpus: it needs cases/TOOLSET.jsonl.gz")
    for row in read_lines(texts):
        splits[held_out(group_of(row))].rows.append(row)
    for file in sorted(corpus.glob("tools/*.json")):
        if file.stem not in HELD_OUT_TOOLSETS:
            found = dict.fromkeys(descriptions(json.loads(file.read_bytes())))
            training.rows.extend({"kind": "tool_description", "group": file.stem, "text": text} for text in found)
    for group, text in ordinary_text(languages, Random(0)):
        splits[held_out(group)].ordinary.append(text)
    return training, held
