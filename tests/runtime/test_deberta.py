"""DeBERTa with only the near positions, against transformers' own."""

import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from goldless.runtime.deberta import with_near_positions_only


@pytest.mark.parametrize("buckets", [32, -1])
@pytest.mark.parametrize("length", [2, 9, 24, 60])
def test_the_outputs_are_the_same_for_less_work(length, buckets):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.DebertaV2Config(
        **sizes,
        vocab_size=20,
        num_hidden_layers=2,
        initializer_range=0.5,
        max_position_embeddings=64,
        relative_attention=True,
        position_buckets=buckets,
        pos_att_type=["p2c", "c2p"],
    )
    model, ids = transformers.DebertaV2Model(config).eval(), torch.randint(20, (3, length))
    model.requires_grad_(False)
    with FlopCounterMode(display=False) as plain:
        expected = model(ids).last_hidden_state
    with FlopCounterMode(display=False) as narrowed:
        states = with_near_positions_only(model)(ids).last_hidden_state
    torch.testing.assert_close(states, expected, atol=1e-4, rtol=0)
    assert narrowed.get_total_flops() < plain.get_total_flops() or length > buckets > 0
