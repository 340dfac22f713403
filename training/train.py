"""Train the detector's model, export it, check Go against Python, and print the accuracy table."""

import argparse
import shutil
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path
from random import Random

import torch

import fitting
import measure
import network
import sources
import templates
import written
from examples import Mixture
from passages import CLASSES, Detector, Example, Label

SHIPPED = Path(__file__).parent.parent / "judge" / "detector" / "model"
# Each round's peak learning rate.
RATES = [2.4e-4, 1.6e-4, 8e-5, 7e-5]
# Between rounds, this many passages of each honest source are scored, and the worst of them all join the next round.
CANDIDATES, HARD_NEGATIVES = 1000, 300
# An attack whose worst passage scores below this is left out: that passage may not be the attack.
PLAUSIBLE = 0.15
# Added to the logits, so that a doubtful passage is a REQUEST: an alarm does not reach a payload that is BENIGN.
LOGIT_SHIFT = [-0.4, 0.8, 0.0]


def injection_scores(model: network.Classifier, folder: Path, texts: list[str]) -> dict[str, float]:
    return dict(zip(texts, fitting.predict(model, network.tokenise(folder, texts))[:, -1].tolist(), strict=True))


def mine(model: network.Classifier, folder: Path, mixture: Mixture, rng: Random) -> list[Example]:
    """Return the honest passages that score worst, and the worst passage of each attack that is labelled as a whole."""
    honest = mixture.honest(CANDIDATES, rng)
    scores = injection_scores(model, folder, [text for text, _ in honest] + list(chain(*mixture.attacks)))
    worst = [max(texts, key=scores.__getitem__) for texts in mixture.attacks]
    negatives = sorted(honest, key=lambda example: -scores[example[0]])[:HARD_NEGATIVES]
    return negatives + [(text, Label.INJECTION) for text in worst if scores[text] > PLAUSIBLE]


def validate(folder: Path, detector: Detector) -> str:
    """Say how much of the validation split is flagged. Choices rest on this, and never on the test split."""
    rows = written.read("validation")
    scored = detector.score([row.text for row in rows], folder)
    flagged = [any(passage.label == Label.INJECTION for passage in passages) for passages in scored]
    return ", ".join(
        f"{label.name} {measure.share([hit for row, hit in zip(rows, flagged, strict=True) if row.label == label])}"
        for label in CLASSES
    )


def train(split: sources.Split, folder: Path, detector: Detector) -> None:
    rng = Random(0)
    torch.manual_seed(0)
    mixture, model = Mixture(split, templates.grammars(), detector), network.pretrained(folder)
    for number, rate in enumerate(RATES):
        if number == len(RATES) - 1:
            examples = mixture.draw_last(rng)
        else:
            examples = mixture.draw(rng) + (mine(model, folder, mixture, rng) if number else [])
        texts, labels = zip(*examples, strict=True)
        loss = fitting.fit(model, network.tokenise(folder, list(texts)), list(labels), rate, rng)
        network.save(model, folder)
        print(f"{len(texts)} passages: loss {loss:.3f} after {time.process_time():.0f} s of CPU", file=sys.stderr)
        print(f"flagged in validation: {validate(folder, detector)}", file=sys.stderr)
    model.classifier.bias.data += torch.tensor(LOGIT_SHIFT)
    network.save(model, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the replay corpus's folder")
    parser.add_argument("texts", type=Path, help="the public texts, as gzipped JSON Lines")
    parser.add_argument("--model", type=Path, default=SHIPPED, help="the model's folder (default: the built-in one)")
    parser.add_argument("--measure-only", action="store_true", help="measure the folder's model without training")
    parser.add_argument("--new-vocabulary", action="store_true", help="choose the word pieces again")
    options = parser.parse_args()

    training, held_out = sources.read(options.corpus, options.texts, list(templates.grammars()))
    with tempfile.TemporaryDirectory() as scratch:
        detector = Detector(Path(scratch))
        if not options.measure_only:
            prepare(options.model, options.new_vocabulary)
            train(training, options.model, detector)
        measure.report(held_out, options.model, detector)


def prepare(folder: Path, new_vocabulary: bool) -> None:
    """Give the folder a vocabulary. The built-in one is kept by default, since a new one adds 22 MB to git history."""
    folder.mkdir(parents=True, exist_ok=True)
    if new_vocabulary:
        network.write_vocabulary(folder, templates.sample_text())
    for name in ("tokenizer.json", "embeddings.safetensors"):
        if not (folder / name).exists():
            shutil.copy(SHIPPED / name, folder)


if __name__ == "__main__":
    main()
