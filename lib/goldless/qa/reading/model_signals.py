"""Label-free signals of one reading: how sure the reader was, and its last layer's vectors."""

import numpy as np
from scipy.special import entr, softmax
from torch.nn.functional import cosine_similarity

from goldless.qa.data.squad_metrics import f1
from goldless.qa.reading.reader import N_BEST, Reading

VECTORS = ["question_vector", "answer_vector", "start_vector", "end_vector"]
BEST_SPANS = ["span_starts", "span_ends", "span_probabilities"]


def confidence(reading: Reading) -> dict[str, float]:
    """Return the signals of how sure the reader was of its answer.

    With p_1 >= p_2 >= ... the probabilities of its `N_BEST` spans, and q those scaled to sum to 1:

        max_prob, prob_2 to prob_5   p_1 to p_5, or 0 where there is no such span
        margin                       p_1 - p_2
        entropy                      -sum of q_i ln q_i
        expected_f1                  sum of q_i F1(span 1, span i): its F1 if span i is right
        span_logit                   the best span's start logit plus its end logit
        null_odds                    see `Reading.null_odds`
        start_entropy, end_entropy   the entropy of each softmax over the answer's window
    """
    spans, context = reading.spans, reading.question.context
    probabilities = spans.probability[:N_BEST]
    padded = np.pad(probabilities, (0, N_BEST - len(probabilities)))
    texts = [context[spans.start[rank] : spans.end[rank]] for rank in range(len(probabilities))]
    f1_of_best = [f1(texts[0], [text]) for text in texts]
    window_logits = reading.logits[reading.window].astype(float)
    start_probabilities, end_probabilities = softmax(window_logits, axis=1)
    return {
        "max_prob": padded[0],
        **{f"prob_{rank + 1}": padded[rank] for rank in range(1, 5)},
        "margin": padded[0] - padded[1],
        "entropy": entr(probabilities / probabilities.sum()).sum(),
        "expected_f1": np.average(f1_of_best, weights=probabilities),
        "span_logit": spans.score[0],
        "null_odds": reading.null_odds,
        "start_entropy": entr(start_probabilities).sum(),
        "end_entropy": entr(end_probabilities).sum(),
    }


def best_spans(reading: Reading) -> dict[str, np.ndarray]:
    """Return the reader's likeliest answers, by which any other answer can be judged.

    They come as the three arrays of `BEST_SPANS`, with up to `N_BEST` entries, best first.
    """
    spans = reading.spans
    arrays = spans.start, spans.end, spans.probability
    return {name: array[:N_BEST].copy() for name, array in zip(BEST_SPANS, arrays, strict=True)}


def independent_answer_signals(reading: Reading) -> dict[str, object]:
    """Return the text of `Reading.independent_answer`, and two of its heuristic features.

    These two need the reading: its length in tokens, and the cosine between its mean last-layer
    state and the question's. An empty answer has a cosine of 0.
    """
    tokens, text = reading.independent_answer()
    last_layer = reading.hidden(reading.window)[-1].cpu()
    cosine = 0.0
    if len(tokens):
        question_state = last_layer[reading.windows[reading.window].question].mean(dim=0)
        cosine = cosine_similarity(last_layer[tokens].mean(dim=0), question_state, dim=0).item()
    return {
        "independent_answer": text,
        "independent_predicted_tokens": len(tokens),
        "independent_question_cosine": cosine,
    }


def vectors(reading: Reading) -> dict[str, np.ndarray]:
    """Return the four `VECTORS`, which are last-layer states as wide as the model.

    They are the mean of the question's tokens, the mean of the answer's, and the answer's first
    and last token. The first token of the window stands for an empty answer.
    """
    window = reading.windows[reading.window]
    last_layer = reading.hidden(reading.window)[-1].cpu().numpy()
    tokens = window.tokens(*reading.span)
    answer = last_layer[tokens] if len(tokens) else last_layer[:1]
    states = [last_layer[window.question].mean(axis=0), answer.mean(axis=0), answer[0], answer[-1]]
    return {name: state.copy() for name, state in zip(VECTORS, states, strict=True)}
