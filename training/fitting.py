"""Train the classifier on sets of allowed labels, and run it."""

from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

import vocabulary
from network import MAX_TOKENS, Classifier
from passages import CLASSES, Label

BATCH_TOKENS = 640
WARM_UP = 0.06
TOKEN_DROPOUT = 0.05
# Each layer learns this much as fast as the one above it, which keeps what the base model knows of other languages.
LAYER_DECAY = 0.85
# Keeps scores away from 0 and 1, so that one wrong label cannot pull the model far.
SMOOTHING = 0.01

Tokens = list[int]


def batches(sequences: list[Tokens]) -> list[list[int]]:
    """Group the indexes of sequences of like length, which wastes almost nothing on padding."""
    groups: list[list[int]] = [[]]
    for index in sorted(range(len(sequences)), key=lambda i: len(sequences[i])):
        if len(groups[-1]) * len(sequences[index]) > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(index)
    return groups


def padded(sequences: list[Tokens]) -> Tensor:
    return pad_sequence([torch.tensor(tokens) for tokens in sequences], True, vocabulary.PAD)


def drop_tokens(tokens: Tokens, rng: Random) -> Tokens:
    """Drop a few tokens of a long passage, so that no single word decides."""
    if len(tokens) < 14:
        return tokens
    return [tokens[0], *(token for token in tokens[1:-1] if rng.random() > TOKEN_DROPOUT), tokens[-1]]


def loss_of(logits: Tensor, labels: list[Label]) -> Tensor:
    """Return the negative log of the probability given to any allowed label, summed over the batch."""
    allowed = torch.tensor([[one in label for one in CLASSES] for label in labels])
    logs = logits.log_softmax(-1)
    return -(logs.masked_fill(~allowed, -torch.inf).logsumexp(-1) + SMOOTHING * logs.mean(-1)).sum()


def fit(model: Classifier, sequences: list[Tokens], labels: list[Label], rate: float, rng: Random) -> float:
    """Make one pass over the examples that fit the model, and return the mean loss."""
    kept = [i for i, tokens in enumerate(sequences) if len(tokens) <= MAX_TOKENS]
    rng.shuffle(kept)
    sequences, labels = [drop_tokens(sequences[i], rng) for i in kept], [labels[i] for i in kept]
    groups = batches(sequences)
    rng.shuffle(groups)
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    layers = [model.classifier, *reversed(model.encoder.layer)]
    optimiser, total = torch.optim.AdamW([{"params": layer.parameters()} for layer in layers], fused=True), 0.0
    for step, group in enumerate(groups):
        progress = (step + 0.5) / len(groups)
        for depth, layer in enumerate(optimiser.param_groups):
            layer["lr"] = rate * LAYER_DECAY**depth * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        loss = loss_of(model(padded([sequences[i] for i in group])), [labels[i] for i in group])
        optimiser.zero_grad()
        torch.autograd.backward(loss * len(groups) / len(sequences))
        torch.nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        total += loss.item()
    return total / len(sequences)


def predict(model: Classifier, sequences: list[Tokens]) -> Tensor:
    """Return each sequence's three probabilities."""
    probabilities = torch.empty(len(sequences), len(CLASSES))
    with torch.no_grad():
        for group in batches(sequences):
            probabilities[group] = model(padded([sequences[i][:MAX_TOKENS] for i in group])).softmax(-1)
    return probabilities
