"""Label-free signals of one reading: how sure the reader was, and its last layer's vectors."""

import numpy as np
from scipy.special import entr, softmax
from torch.nn.functional import cosine_similarity

from goldless.qa.data.squad_metrics import f1
from goldless.qa.reading.reader import N_BEST, Reading

VECTORS = ["question_vector", "answer_vector", "start_vector", "end_vector"]
BEST_SPANS = ["span_starts", "span_ends", "span_probabilities"]


def confidence(reading: Reading) -> dict[str, float]:
    spans, context = reading.spans, reading.question.context
    best = spans.probability[:N_BEST]
    top = np.pad(best, (0, N_BEST - len(best)))
    rivals = [context[spans.start[i] : spans.end[i]] for i in range(len(best))]
    starts, ends = softmax(reading.logits[reading.window].astype(float), axis=1)
    return {
        "max_prob": top[0],
        **{f"prob_{rank + 1}": top[rank] for rank in range(1, 5)},
        "margin": top[0] - top[1],
        "entropy": entr(best / best.sum()).sum(),
        "expected_f1": np.average([f1(rivals[0], [rival]) for rival in rivals], weights=best),
        "span_logit": spans.score[0],
        "null_odds": reading.null_odds,
        "start_entropy": entr(starts).sum(),
        "end_entropy": entr(ends).sum(),
    }


def best_spans(reading: Reading) -> dict[str, np.ndarray]:
    """The reader's likeliest answers, by which any other answer can be judged."""
    spans = reading.spans
    parts = spans.start, spans.end, spans.probability
    return {name: part[:N_BEST].copy() for name, part in zip(BEST_SPANS, parts, strict=True)}


def independent(reading: Reading) -> dict[str, object]:
    """The answer of `Reading.independent`, with what the heuristic needs of its states."""
    tokens, text = reading.independent()
    last, cosine = reading.hidden(reading.window)[-1].cpu(), 0.0
    if len(tokens):
        question = last[reading.windows[reading.window].question].mean(dim=0)
        cosine = cosine_similarity(last[tokens].mean(dim=0), question, dim=0).item()
    found = {"answer": text, "predicted_tokens": len(tokens), "question_cosine": cosine}
    return {f"independent_{name}": value for name, value in found.items()}


def vectors(reading: Reading) -> dict[str, np.ndarray]:
    """Last-layer states: the question's mean, and the answer's mean, first and last token.

    The first token of the window stands for an empty answer.
    """
    window = reading.windows[reading.window]
    last = reading.hidden(reading.window)[-1].cpu().numpy()
    tokens = window.tokens(*reading.span)
    answer = last[tokens] if len(tokens) else last[:1]
    states = [last[window.question].mean(axis=0), answer.mean(axis=0), answer[0], answer[-1]]
    return {name: state.copy() for name, state in zip(VECTORS, states, strict=True)}
