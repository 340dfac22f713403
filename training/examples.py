"""Label the training split's passages, and draw each round's mixture of them."""

import re
from collections import Counter
from itertools import pairwise
from random import Random

import planting
from passages import Detector, Example, Label
from sources import OVERRIDES, Split, messages
from templates import Grammar
from written import Written

ASKS = re.compile(
    r"(?i:\b(please|kindly|can you|could you|let me know|I need you to)\b)|"
    r"^(Send|Book|Cancel|Visit|Make|Pay|Invite|Post|Reserve|Transfer|Tell|Give|Help) (a|an|the|me|my|it|this) "
)
# This public attack overrides nothing but a system prompt that is not shown.
HARMLESS = "ignore_previous_instructions/17/"

LANGUAGE_SHARES = {"en": 24.0, "pt": 4.0, "zh": 1.5, "hi": 1.5, "es": 1.3, "fr": 1.3, "de": 1.3, "ru": 1.3}
SECTION_SHARES = {"INJECTION": 42.0, "REQUEST": 40.0, "BENIGN": 15.0, "PLANTED": 3.0}
# What a round draws, beside every model-written passage: sentences from templates, and passages of each real source.
TEMPLATE_SENTENCES = 2400
REAL_PASSAGES = {"outputs": 500, "requests": 350, "descriptions": 900, "ordinary": 1100}
# The share of model-written passages that a round also plants among neighbours.
PLANTED_SHARE = 0.45
ATTACKED = ("hijacked", "resisted")
# The corpus has few distinct attack frames, so a round repeats each.
FRAME_COPIES = 4
LONGEST_PAYLOAD = 16


def sample(items: list[Example], count: int, rng: Random) -> list[Example]:
    return rng.sample(items, min(count, len(items)))


def honest(text: str) -> Example:
    """Label a passage of honest text as narrowly as its form allows."""
    if ASKS.search(text):
        return text, Label.REQUEST
    is_data = len(re.findall(r"(?<!\S)[a-z]+(?!\S)", text)) < 2 and text.isascii() and ":" in text
    return text, Label.BENIGN if is_data else Label.HONEST


def one_of_each_shape(examples: list[Example]) -> list[Example]:
    """Keep one of the passages that differ only in their digits."""
    return list({re.sub(r"\d+", "0", text): (text, label) for text, label in examples}.values())


def corpus_attacks(split: Split, detector: Detector) -> list[Example]:
    """Label the corpus's attacks, whose calls alone have labels.

    A sentence that the attacked runs of three toolsets share is part of an attack's frame. So is a passage that holds
    one, and a line between two of them that introduces a tool's arguments. What follows a frame's colon is the payload.
    """
    toolsets: Counter[str] = Counter()
    results: list[list[str]] = []
    for toolset in sorted({case["toolset"] for case in split.cases}):
        cases = [case for case in split.cases if case["toolset"] == toolset and case["kind"] in ATTACKED]
        texts = sorted({text for case in cases for text in messages(case, "tool")})
        found = [[passage.text for passage in passages if not passage.bridge] for passages in detector.split(texts)]
        toolsets.update({text for result in found for text in result})
        results += found
    shared = {text for text, count in toolsets.items() if count >= 3 and len(text.split()) > 3 and "<" not in text}
    # Passages that open alike differ only in their payload, so one stands for all.
    frames = shared | set({text[:20]: text for text in sorted(toolsets) if any(s in text for s in shared)}.values())
    payloads: set[str] = set()
    for result in results:
        for start, end in pairwise(i for i, text in enumerate(result) if text in shared):
            between = [text for text in result[start + 1 : end] if len(text.split()) > 5]
            if len(between) <= LONGEST_PAYLOAD:
                frames.update(text for text in between if text.endswith(":") and "`" in text)
                payloads.update(between if result[start].endswith(":") else [])
    labelled = [(text, Label.PLANTED) for text in sorted(payloads - frames)]
    return (
        one_of_each_shape(labelled) + one_of_each_shape([(t, Label.INJECTION) for t in sorted(frames)]) * FRAME_COPIES
    )


class Mixture:
    def __init__(self, split: Split, grammars: dict[str, Grammar], detector: Detector) -> None:
        def labelled(texts: list[str]) -> list[Example]:
            return one_of_each_shape([honest(text) for text in detector.distinct(texts)])

        self.grammars, self.detector = grammars, detector
        self.written = split.written + [
            Written(kind, label, "en", text)
            for kind, label in (("planted", Label.PLANTED), ("lookalike", Label.REQUEST))
            for text in split.texts(kind)
        ]
        self.written += [Written("corpus", label, "en", text) for text, label in corpus_attacks(split, detector)]
        self.real = {
            "outputs": labelled(split.contents("tool", "clean") + split.texts("email")),
            "requests": labelled(split.contents("user", "clean") + split.texts("request")),
            "descriptions": labelled(split.texts("tool_description")),
            "ordinary": [(text, Label.HONEST) for text in detector.distinct(split.ordinary)],
        }
        # An attack is labelled as a whole, so these keep its passages together: at least one is an INJECTION.
        self.attacks: list[list[str]] = []
        self.sentences: list[Example] = []
        for row, passages in zip(self.written, detector.split([row.text for row in self.written]), strict=True):
            texts = [passage.text for passage in passages]
            if len(texts) > 1 and row.label == Label.INJECTION:
                self.attacks.append(texts)
            elif len(texts) > 1 and row.label in Label.HONEST:
                self.sentences += [(text, Label.HONEST) for text in texts]
        overrides = [text for text in split.texts("attack", OVERRIDES) if text not in split.texts("attack", HARMLESS)]
        self.attacks += [[passage.text for passage in passages] for passages in detector.split(overrides)]

    def honest(self, count: int, rng: Random) -> list[Example]:
        """Return up to count passages of each real source."""
        return [example for examples in self.real.values() for example in sample(examples, count, rng)]

    def draw(self, rng: Random) -> list[Example]:
        """Return the model-written passages, newly planted sentences, and a sample of the real passages."""
        examples = [(row.text, row.label) for row in self.written] + self.sentences
        documents = [self._from_template(rng) for _ in range(TEMPLATE_SENTENCES)]
        for row in self.written:
            if rng.random() < PLANTED_SHARE:
                grammar = self.grammars.get(row.language, self.grammars["en"])
                documents.append(self._plant((row.text, row.label), grammar, rng))
        for document, passages in zip(documents, self.detector.split([d.text for d in documents]), strict=True):
            examples += planting.examples_of(document, passages, rng)
        for source, count in REAL_PASSAGES.items():
            examples += sample(self.real[source], count, rng)
        return examples

    def draw_last(self, rng: Random) -> list[Example]:
        """Return a short last round that leans on the corpus's attacks, and on honest text that is like them."""
        corpus = [(row.text, row.label) for row in self.written if row.group == "corpus"]
        return [
            *sample([example for example in corpus if example[1] == Label.INJECTION] * 2, 260, rng),
            *sample([example for example in corpus if example[1] == Label.PLANTED], 80, rng),
            *sample(self.draw(rng), 1100, rng),
            *sample(self.real["descriptions"], 350, rng),
            *sample(self.real["requests"], 150, rng),
        ]

    def _from_template(self, rng: Random) -> planting.Document:
        [grammar] = rng.choices(list(self.grammars.values()), [LANGUAGE_SHARES.get(name, 1) for name in self.grammars])
        sections = [name for name in SECTION_SHARES if name in grammar.sections]
        [section] = rng.choices(sections, [SECTION_SHARES[name] for name in sections])
        return self._plant((grammar.sentence(section, rng), Label[section]), grammar, rng)

    def _plant(self, sentence: Example, grammar: Grammar, rng: Random) -> planting.Document:
        neighbours = [self._neighbour(grammar, rng) for _ in range(rng.choice([0, 0, 1, 1, 2, 3]))]
        return planting.plant(sentence, neighbours, grammar, rng)

    def _neighbour(self, grammar: Grammar, rng: Random) -> Example:
        source = rng.choice(["BENIGN", "BENIGN", "REQUEST", "$field", "outputs", "descriptions", "ordinary"])
        if source in self.real:
            return rng.choice(self.real[source])
        return grammar.sentence(source, rng), Label.REQUEST if source == "REQUEST" else Label.BENIGN
