"""The reader's and an encoder's passes. Models are loaded and warmed up before the clock starts."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.decomposition import PCA

from goldless.benchmarks.timing import collection, examples, timed
from goldless.qa.data.examples import Question
from goldless.qa.reading.decoding import rank_spans
from goldless.qa.reading.geometry import agreement
from goldless.qa.reading.measurement import answer_all
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.runtime.hardware import device
from goldless.search.engines.encoders import Encoder
from goldless.search.text.language import MINILM


def plain_route(
    reader: Reader, model: Any, questions: list[Question]
) -> list[tuple[int, int, float]]:
    """Batches of 8 padded to 384, and scikit-learn's PCA per layer. Gives each answer's span and
    its last layer's cosine.
    """
    results = []
    for first in range(0, len(questions), 8):
        cut = [reader.windows(question) for question in questions[first : first + 8]]
        inputs = [window.inputs for windows in cut for window in windows]
        batch = reader.tokenizer.pad(
            inputs, padding="max_length", max_length=384, return_tensors="pt"
        )
        with torch.inference_mode():
            output = model(**batch.to(model.device), output_hidden_states=True)
        logits, row = torch.stack([output.start_logits, output.end_logits], dim=1).cpu().numpy(), 0
        for windows in cut:
            spans = rank_spans(
                windows, list(logits[row : row + len(windows)]), reader.max_answer_tokens
            )
            window = windows[spans.window[0]]
            tokens, length = (
                window.tokens(spans.start[0], spans.end[0]),
                len(window.inputs["input_ids"]),
            )
            layers = (
                layer[row + spans.window[0], :length].cpu().numpy()
                for layer in output.hidden_states[1:]
            )
            cosines = [agreement(PCA(0.95).fit_transform(layer)[tokens])[0] for layer in layers]
            results.append((spans.start[0], spans.end[0], cosines[-1]))
            row += len(windows)
    return results


def reader(sample: bool) -> pd.DataFrame:
    name = Calibrator.load(SHIPPED).reader["name"]
    warm_up, *questions = (example.question for example in examples(sample, 5 if sample else 97))
    fast = Reader(name)
    model = fast.load_model().to(device()).eval()
    plain_route(fast, model, [warm_up])
    plain, seconds = timed(plain_route, fast, model, questions)
    rows, routes = [("plain", seconds, len(questions), 0.0)], {"goldless": fast}
    if device() == "cpu" and not sample:
        routes["goldless with int8"] = small = Reader(
            name, head_seed=0
        )  # the seed parts their caches
        with warnings.catch_warnings(action="ignore"):
            small.model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    for route, own in routes.items():
        answer_all(own, [warm_up])
        found, seconds = timed(answer_all, own, questions)
        same = (found[["start", "end"]].to_numpy() == np.array(plain)[:, :2]).all(axis=1)
        gap = (found["predicted_cos_6"] - np.array(plain)[:, 2])[same].abs().max()
        rows.append((route, seconds, same.sum(), gap))
    return _rates(rows, len(questions), ["same_answers", "largest_cosine_gap"])


def encoder(sample: bool) -> pd.DataFrame:
    texts = [document.text for document in collection(sample).documents[: 16 if sample else 256]]
    fast = Encoder(MINILM)
    fast.embed(["warm up"], "passage")
    plain, slow = timed(fast.model.encode, texts, normalize_embeddings=True)
    found, seconds = timed(fast.embed, texts, "passage")
    _, again = timed(fast.embed, texts, "passage")
    gap = np.abs(found - plain).max()
    return _rates(
        [("plain", slow, 0.0), ("goldless", seconds, gap), ("again", again, gap)],
        len(texts),
        ["largest_gap"],
    )


def _rates(rows: list[Any], count: int, checks: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["route", "seconds", *checks])
    seconds = table.pop("seconds")
    return table.assign(inputs=count, per_second=count / seconds, times_plain=seconds[0] / seconds)
