"""A small temporal network: two convolutions along the latest changes, then a dense head."""

import numpy as np
import torch
from torch import nn

from pitwatch.forecast.features import CHANGES, Floats
from pitwatch_training.forecast.families import Standardised, softened
from pitwatch_training.graph import Values

_CHANNELS, _HIDDEN, _BATCH, _PASSES = 12, 24, 128, 6


class TemporalNetwork(Standardised):
    """Its first columns are each signal's changes, in order of lag."""

    def __init__(self, signals: int, random_state: int = 0) -> None:
        super().__init__(random_state)
        self.signals = signals

    def _train(self, rows: Floats, target: Floats) -> None:
        inputs = torch.tensor(softened(rows), dtype=torch.float32)
        wanted = torch.tensor(target, dtype=torch.float32)[:, None]
        changes = self.signals * CHANGES
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            first = _convolution(self.signals, stride=1)
            second = _convolution(_CHANNELS, stride=2)
            width = second(first(inputs[:1, :changes])).shape[1]
            dense = nn.Linear(width, _HIDDEN)
            beside = nn.Linear(rows.shape[1] - changes, _HIDDEN)
            head = nn.Linear(_HIDDEN, 1)
            layers = nn.ModuleList([first, second, dense, beside, head])
            steps = int(np.clip(_PASSES * len(rows) // _BATCH, 200, 1500))
            optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.1, fused=True)
            schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
            for batch in torch.randint(len(rows), (steps, _BATCH)):
                recent, rest = inputs[batch, :changes], inputs[batch, changes:]
                recent = second(first(recent).relu()).relu()
                hidden = dense(nn.functional.dropout(recent, 0.2))
                hidden = hidden + beside(nn.functional.dropout(rest, 0.2))
                optimiser.zero_grad()
                ((head(hidden.relu()) - wanted[batch]) ** 2).mean().backward()
                optimiser.step()
                schedule.step()
        widths = changes, _CHANNELS * (CHANGES - 2), width, beside.in_features, _HIDDEN
        self.layers_ = [_as_matrix(*each) for each in zip(layers, widths, strict=True)]

    def _forward(self, rows: Values) -> Values:
        def through(layer: int, values: Values) -> Values:
            weights, bias = self.layers_[layer]
            return values @ weights + bias

        rows, columns = softened(rows), list(range(self.n_features_in_))
        changes = self.signals * CHANGES
        recent = np.maximum(through(0, rows[:, columns[:changes]]), 0.0)
        recent = np.maximum(through(1, recent), 0.0)
        hidden = through(2, recent) + through(3, rows[:, columns[changes:]])
        return through(4, np.maximum(hidden, 0.0))


def _convolution(channels: int, stride: int) -> nn.Module:
    convolve = nn.Conv1d(channels, _CHANNELS, 3, stride)
    return nn.Sequential(nn.Unflatten(1, (channels, -1)), convolve, nn.Flatten())


def _as_matrix(layer: nn.Module, width: int) -> tuple[Floats, Floats]:
    """A convolution is linear too, so every layer is exported as one product and one sum."""
    with torch.no_grad():
        answers = layer.double()(torch.eye(width + 1, width, dtype=torch.float64)).numpy()
    return answers[:-1] - answers[-1], answers[-1]
