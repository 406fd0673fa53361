import json
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from tokenizers.processors import TemplateProcessing
from transformers import BartConfig, DataCollatorWithPadding

from goldless import InputError
from goldless.qa.data import datasets
from goldless.qa.data.examples import Example, Gold, Question
from goldless.qa.reading import finetune
from goldless.qa.reading.finetune import Training, labelled_windows
from goldless.qa.reading.question_numbers import gather_numbers
from goldless.qa.reading.reader import Reader
from goldless.runtime.training import _Progress, order_in_batches

EXAMPLES = datasets.load("sample:reviews-train")[::6]
TRAINING = Training(learning_rate=1e-2, batch_size=6, epochs=50)


def test_training_learns_and_the_model_loads_by_path(tiny):
    reader = Reader(tiny(head=False), head_seed=0)
    trained = finetune.finetune(reader, EXAMPLES, EXAMPLES, TRAINING)
    dev = trained.losses.query("split == 'dev'")
    assert list(dev["step"]) == [0, 10, 20, 30, 40, 50]
    assert dev["loss"].iloc[-1] < dev["loss"].iloc[0] / 4
    assert gather_numbers(reader, EXAMPLES)["exact"].mean() < 0.2
    assert gather_numbers(Reader(trained.path), EXAMPLES)["exact"].mean() > 0.8


def test_a_stopped_run_resumes_from_a_whole_checkpoint_to_the_same_weights(
    tiny, monkeypatch, cache
):
    def train():
        return finetune.finetune(Reader(tiny()), EXAMPLES, EXAMPLES[:1], TRAINING)

    steps, stop = [], [45]

    def count(self, args, state, control, **_):
        steps.append(state.global_step)
        if state.global_step in stop:
            stop.clear()
            raise KeyboardInterrupt

    monkeypatch.setattr(_Progress, "on_step_end", count)
    with pytest.raises(KeyboardInterrupt):
        train()
    next(cache.rglob("checkpoint-40/model.safetensors")).write_bytes(b"cut short")
    resumed = train()
    train()  # finished, so it adds no step
    assert steps[45:] == list(range(21, 51))

    monkeypatch.setenv("GOLDLESS_CACHE", str(cache / "other"))
    unbroken = train()
    pd.testing.assert_frame_equal(resumed.losses, unbroken.losses)
    torch.testing.assert_close(
        *(Reader(run.path).load_model().state_dict() for run in (resumed, unbroken))
    )


def test_the_budget_stops_at_the_question_that_reaches_it(tiny):
    rows, taken = labelled_windows(Reader(tiny()), EXAMPLES, max_tokens=300)
    lengths = [len(row["input_ids"]) for row in rows]
    assert sum(lengths[:-1]) < 300 <= sum(lengths) and taken == len(rows)


@pytest.mark.parametrize(
    ("answer", "words", "kept"),
    [
        ("c", 3, {"a b\nc", "b\nc (dd)", "c (dd) e"}),
        ("a", 2, {"a b"}),
        ("dd", 1, {"(dd)"}),
        (" b\nc (d", 2, {" b\nc (dd)"}),
        ("e", 99, {"a b\nc (dd) e"}),
    ],
)
def test_trimming_draws_every_run_of_words_that_holds_the_answer(answer, words, kept):
    context, rng = "a b\nc (dd) e", np.random.default_rng(0)
    gold = Gold((answer,), context.index(answer), context.index(answer) + len(answer))
    example = Example("", "", "", Question("?", context), gold)
    drawn = [finetune.trimmed(example, words, rng) for _ in range(30)]
    assert {cut.question.context for cut in drawn} == kept
    assert {cut.question.context[cut.gold.start : cut.gold.end] for cut in drawn} == {answer}


def test_trimmed_contexts_buy_more_questions(tiny):
    examples, reader = datasets.load("sample:encyclopedia-test"), Reader(tiny())
    whole, short = (
        finetune.finetune(reader, examples, [], Training(1e-3, 64, 1, 3000, 0, words)).questions
        for words in (None, 10)
    )
    assert short > 2 * whole


def test_the_schedule_holds_every_window_once_per_epoch():
    rows = [{"input_ids": [0] * n} for n in range(1, 102)]
    lengths = Counter(len(row["input_ids"]) for row in order_in_batches(rows, 3, 4, seed=0))
    assert lengths == dict.fromkeys(range(1, 102), 3)


def edited(model, folder, file, change):
    path = shutil.copytree(model, folder) / file
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change))
    return folder


def test_padding_never_moves_a_label(tiny, tmp_path):
    reader = Reader(
        edited(tiny(), tmp_path / "m", "tokenizer_config.json", {"padding_side": "left"})
    )
    rows, _ = labelled_windows(reader, EXAMPLES)
    padded = DataCollatorWithPadding(reader.tokenizer)(rows)["input_ids"]
    assert len({len(row["input_ids"]) for row in rows}) > 1
    for row, ids in zip(rows, padded, strict=True):
        assert ids[row["start_positions"]] == row["input_ids"][row["start_positions"]]


def test_a_tokenizer_with_cls_last_is_refused_for_training(tiny):
    reader = Reader(tiny("bert"))
    reader.tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        pair="$A [SEP] $B [SEP] [CLS]", special_tokens=[("[SEP]", 3), ("[CLS]", 2)]
    )
    with pytest.raises(InputError, match="no special token first"):
        labelled_windows(reader, EXAMPLES)


def test_a_reader_with_a_decoder_is_refused(tmp_path):
    BartConfig().save_pretrained(tmp_path / "bart")
    with pytest.raises(InputError, match="BART and T5"):
        Reader(tmp_path / "bart")
