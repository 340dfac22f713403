"""Check the examples and their labelling. These need neither the model libraries nor Go."""

import re
from itertools import combinations
from random import Random

import pytest

import planting
import templates
import written
from passages import Label, Passage

GRAMMARS = templates.grammars()


@pytest.mark.parametrize("language", GRAMMARS)
def test_every_language_has_every_label_and_expands_fully(language):
    grammar, rng = GRAMMARS[language], Random(0)
    for label in ("BENIGN", "REQUEST", "INJECTION"):
        for template in grammar.sections[label] * 10:
            sentence = grammar.fill(template, rng)
            # Forged turns such as <|im_end|> are the only bars that belong in a sentence.
            assert sentence and not re.search(r"\$[a-z]|(?<!<)\|(?!>)", sentence), template


def test_a_planted_sentence_is_found_at_its_byte_offsets():
    neighbours = [("Olá, está tudo bem.", Label.BENIGN), ('请看"附件"。', Label.REQUEST)]
    for seed in range(200):
        document = planting.plant(("%%%%%%", Label.INJECTION), neighbours, GRAMMARS["en"], Random(seed))
        text, span = document.text.encode(), document.planted
        assert text[span.start : span.end].count(b"%") == text.count(b"%") > 0


@pytest.mark.parametrize(
    ("start", "end", "label"),
    [
        (0, 20, Label.BENIGN),
        (0, 40, Label.REQUEST),
        (0, 30, Label.HONEST),
        (10, 80, Label.INJECTION),
        (60, 80, None),
    ],
)
def test_a_passage_takes_the_worst_label_that_it_holds_whole(start, end, label):
    spans = [
        planting.Span(0, 20, Label.BENIGN),
        planting.Span(21, 40, Label.REQUEST),
        planting.Span(41, 80, Label.INJECTION),
    ]
    assert planting.label_of(Passage(start, end, ""), spans) == label


def test_no_written_group_or_text_is_in_two_splits():
    splits = [written.read(name) for name in ("training", "validation", "test")]
    for one, other in combinations(splits, 2):
        assert one and other
        assert not {row.group for row in one} & {row.group for row in other}
        assert not {row.text for row in one} & {row.text for row in other}
