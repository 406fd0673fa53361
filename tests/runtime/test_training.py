"""Training when a GPU's memory runs out, with a model that refuses large batches."""

import pytest
import torch

from goldless import InputError
from goldless.runtime import training

ROWS = [{"input_ids": [number, 1.0], "labels": 2.0 * number} for number in range(16)]


class Line(torch.nn.Module):
    """It runs out of memory at its third batch, if that is larger than `room`."""

    def __init__(self, room):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.zeros(2))
        self.shared = self.weights
        self.room, self.calls = room, 0

    def state_dict(self, **options):
        """A shared weight is named once, as the encoders' objectives do."""
        return {"weights": super().state_dict(**options)["weights"]}

    def forward(self, input_ids, labels, **_):
        self.calls += 1
        if self.calls >= 3 and len(input_ids) > self.room:
            raise torch.OutOfMemoryError
        return {"loss": (((input_ids * self.weights).sum(dim=1) - labels) ** 2).mean()}


def train(room, folder):
    model = Line(room)

    def collate(rows):
        return {name: torch.tensor([row[name] for row in rows]) for name in rows[0]}

    losses = training.fit(model, ROWS, collate, folder, 0.1, batch_size=4, seed=0)
    return model.weights.detach(), [row["loss"] for row in losses]


def test_smaller_parts_give_the_same_steps(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "_can_run_out", lambda: True)
    weights, losses = train(4, tmp_path / "roomy")
    cramped_weights, cramped_losses = train(1, tmp_path / "cramped")
    assert "each batch in 4 parts" in capsys.readouterr().err and weights.abs().sum() > 0
    torch.testing.assert_close(cramped_weights, weights)
    assert cramped_losses == pytest.approx(losses, rel=1e-4)


def test_no_room_for_one_input_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_can_run_out", lambda: True)
    with pytest.raises(InputError, match="no room to train"):
        train(0, tmp_path)
