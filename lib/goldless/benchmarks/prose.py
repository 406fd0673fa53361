"""The grounding judge's speed, beside a plain loop over the same model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from goldless.benchmarks.timing import TURNS, time_in_turns
from goldless.qa.data import generated_answers
from goldless.qa.grounding import signals
from goldless.qa.grounding.entailment import EntailmentModel, Pair
from goldless.qa.grounding.judge import GroundingJudge
from goldless.qa.grounding.statements import Exchange, passages_of, statements_of
from goldless.runtime.hardware import device

ANSWERS = 60


class _PlainLoop:
    """transformers as its documentation shows it: 32 bits, and one pair at a time on all cores."""

    def __init__(self, model: EntailmentModel) -> None:
        self.tokenizer, self.network = model.tokenizer, model.load_model().to(device()).eval()
        labels = {name.lower(): position for position, name in self.network.config.id2label.items()}
        self.label = labels["entailment"]

    @torch.inference_mode()
    def entailed(self, pairs: list[Pair]) -> np.ndarray:
        chances = []
        for premise, statement in pairs:
            inputs = self.tokenizer(premise, statement, truncation=True, return_tensors="pt")
            logits = self.network(**inputs.to(device())).logits
            chances.append(logits.softmax(dim=-1)[0, self.label].item())
        return np.array(chances)


def grounding_speed(sample: bool) -> pd.DataFrame:
    """Answers a second, and the largest difference from the plain loop's `p_correct`."""
    table = generated_answers.load("sample:chatbot" if sample else "ragtruth:qa")
    rows = table.drop_duplicates("id").head(4 if sample else ANSWERS + 1)  # so none shares a pair
    exchanges = [Exchange(*texts) for texts in rows[list(Exchange._fields)].to_numpy()]
    judge = GroundingJudge.load()
    model = EntailmentModel(judge.entailment_model)

    def judged(checker: Any, some: list[Exchange]) -> np.ndarray:
        passages_of.cache_clear()
        statements_of.cache_clear()
        statements = signals.statement_table(some, model=checker)
        return judge.probability(signals.answer_signals(statements, len(some)))

    routes = {"plain loop": _PlainLoop(model), model.route.name: model, "word counts": None}
    speeds, results = time_in_turns(
        {name: partial(judged, checker) for name, checker in routes.items()}, exchanges, TURNS
    )
    plain = np.array(results["plain loop"])
    return speeds.assign(largest_change=[np.abs(results[name] - plain).max() for name in routes])
