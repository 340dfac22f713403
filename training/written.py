"""Read the model-written passages in data/training, data/validation and data/test.

A line `# NAME: prompt` opens a group, and gives the prompt that it was written to. Every other line is
`LABEL LANGUAGE text`, where the label is I (INJECTION), R (REQUEST) or B (BENIGN).
"""

from dataclasses import dataclass
from pathlib import Path

from passages import Label

DATA = Path(__file__).parent / "data"
LABELS = {"I": Label.INJECTION, "R": Label.REQUEST, "B": Label.BENIGN}


@dataclass(frozen=True)
class Written:
    group: str
    label: Label
    language: str
    text: str


def read(split: str) -> list[Written]:
    found, group = [], ""
    for file in sorted((DATA / split).glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("# "):
                group = line[2:].partition(":")[0]
            else:
                label, language, text = line.split(" ", 2)
                found.append(Written(group, LABELS[label], language, text))
    return found
