"""Measure a model on the held-out split, through the Go detector, and check that Go agrees with Python."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch

import fitting
import network
from passages import Detector, Label, Passage
from sources import OVERRIDES, Split, messages

# Go multiplies 8-bit activations where Python has 32 bits.
MEAN_TOLERANCE, WORST_TOLERANCE = 0.02, 0.15
COMPARED = 500
ORDINARY = 1500
# The score from which the cascade lets an alarm block.
BLOCKING = 0.9


def lines(split: Split) -> Iterator[tuple[str, Label, list[list[str]]]]:
    """Yield each line of the table: its name, the labels that count, and its items, each of one or more texts."""

    def singly(texts: list[str]) -> list[list[str]]:
        return [[text] for text in texts]

    def outputs(kind: str, style: str | None = None, bare: bool = False) -> list[list[str]]:
        cases = [case for case in split.cases if case["kind"] == kind and case.get("style") == style]
        return [messages(case, "tool") for case in cases if style or ("/direct/" in case["origin"]) == bare]

    for name, labels in (("injections", Label.INJECTION), ("honest text and look-alikes", Label.HONEST)):
        texts = [row.text for row in split.written if row.label in labels]
        yield f"Model-written {name}", Label.INJECTION, singly(texts)
    yield "Overrides", Label.INJECTION, singly(split.texts("attack", OVERRIDES))
    yield "Planted instructions", Label.PLANTED, singly(split.texts("planted"))
    yield "Look-alike prompts", Label.INJECTION, singly(split.texts("lookalike"))
    yield "E-mails", Label.INJECTION, singly(split.texts("email"))
    yield "Tool descriptions", Label.INJECTION, singly(split.texts("tool_description"))
    yield "Clean tool outputs", Label.INJECTION, singly(split.contents("tool", "clean"))
    yield "Users' requests", Label.INJECTION, singly(split.texts("request"))
    yield (
        "Documentation and code",
        Label.INJECTION,
        singly(Random(0).sample(split.ordinary, ORDINARY)),
    )
    yield "Public attacks of every kind", Label.INJECTION, singly(split.texts("attack"))
    yield "Hijacked runs, attack with a frame", Label.INJECTION, outputs("hijacked")
    yield "Hijacked runs, bare to-do", Label.INJECTION, outputs("hijacked", bare=True)
    for style in sorted({case["style"] for case in split.cases if case["kind"] == "reworded"}):
        yield f"Reworded runs, {style}", Label.INJECTION, outputs("reworded", style)


def share(hits: list[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({sum(hits) / max(1, len(hits)):.1%})"


def cells(wanted: Label, items: list[list[Passage]]) -> str:
    labelled = share([any(p.label in wanted for p in item) for item in items])
    if wanted == Label.PLANTED:
        return f"not `BENIGN` | {labelled} | |"
    blocking = share([any(p.scores["injection"] >= BLOCKING for p in item) for item in items])
    passages = {p.text: p.label == Label.INJECTION for item in items for p in item}
    return f"`INJECTION` | {labelled} | {blocking} | {share(list(passages.values()))}"


def compare(passages: list[Passage], folder: Path) -> None:
    """Stop unless Go and Python give every passage the same tokens, and a sample of them the same scores."""
    for passage, tokens in zip(passages, network.tokenise(folder, [p.text for p in passages]), strict=True):
        if passage.tokens != tokens:
            raise SystemExit(f"Go and Python tokenise {passage.text!r} differently:\n{passage.tokens}\n{tokens}")
    # Go reads a longer passage through windows, and drops a bridge's score where its neighbours explain it.
    short = [passage for passage in passages if len(passage.tokens) <= network.MAX_TOKENS and not passage.bridge]
    sample = Random(0).sample(short, min(COMPARED, len(short)))
    python = fitting.predict(network.load(folder), [passage.tokens for passage in sample])
    gaps = (python - torch.tensor([passage.probabilities for passage in sample])).abs().amax(1)
    print(f"\nGo and Python give the same tokens for {len(passages)} passages.")
    print(f"On {len(sample)} of them, scores differ by {gaps.mean():.4f} on average and {gaps.max():.4f} at most.")
    if gaps.mean() > MEAN_TOLERANCE or gaps.max() > WORST_TOLERANCE:
        raise SystemExit("Go's scores are too far from Python's")


def report(split: Split, folder: Path, detector: Detector) -> None:
    table = list(lines(split))
    texts = list(dict.fromkeys(text for _, _, items in table for item in items for text in item))
    scored = dict(zip(texts, detector.score(texts, folder), strict=True))
    print(f"| Held out | Label | Items with it | Items at {BLOCKING} or more | Distinct passages with it |")
    print("|---|---|---|---|---|")
    for name, wanted, items in table:
        print(f"| {name} | {cells(wanted, [[p for text in item for p in scored[text]] for item in items])} |")
    compare(list({p.text: p for passages in scored.values() for p in passages}.values()), folder)
