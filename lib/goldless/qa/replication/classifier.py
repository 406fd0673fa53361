"""Train Table 3's classifiers on dev questions, and predict the others."""

import hashlib
from dataclasses import asdict

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from goldless.errors import InputError
from goldless.qa.replication.classifier_inputs import MAJORITY, Method, inputs
from goldless.qa.replication.network import Fitting, fit_predict
from goldless.runtime.cache import Row, cached_rows

Job = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # train, labels, test, seed


def predict(
    rows: pd.DataFrame, methods: list[Method], seeds: list[int], fitting: Fitting, delta: float
) -> pd.DataFrame:
    """Return a `probability` per setting, protocol, method, seed and question outside dev.

    Dev questions whose context is also tested are not trained on.
    """
    frames, jobs = [], []
    for (setting, _), part in rows.groupby(["setting", "protocol"], sort=False):
        train, test = part[part["split"].eq("dev") & ~part["shared"]], part[part["split"] != "dev"]
        labels, keys = train["exact"].to_numpy(), test[["setting", "protocol", "split", "id"]]
        if len(set(labels)) < 2:
            raise InputError(
                f"{setting}: the classifier needs both right and wrong answers, and the reader has "
                f"{labels.sum()} of {len(labels)} dev questions right. Use more questions, another "
                "reader or more training_tokens."
            )
        unlabelled = test.drop(columns=["exact", "f1"])
        for method in methods:
            runs = [keys.assign(method=method.name, seed=seed) for seed in seeds]
            if method == MAJORITY:
                frames += [run.assign(probability=float(labels.mean() > 0.5)) for run in runs]
                continue
            oracle = test["exact"].to_numpy() if method.oracle else None
            seen, unseen = inputs(method, train, labels, unlabelled, delta, oracle)
            jobs += [(run, (seen, labels, unseen, s)) for run, s in zip(runs, seeds, strict=True)]
    results = _probabilities([job for _, job in jobs], fitting)
    frames += [run.assign(probability=p) for (run, _), p in zip(jobs, results, strict=True)]
    return pd.concat(frames, ignore_index=True).astype({"probability": "float32"})


def _probabilities(jobs: list[Job], fitting: Fitting) -> list[np.ndarray]:
    def content(job: Job) -> object:
        return [hashlib.sha256(array.tobytes()).hexdigest() for array in job[:3]], job[3]

    def compute(piece: list[Job]) -> list[Row]:
        tasks = (delayed(fit_predict)(*job[:3], fitting, job[3]) for job in piece)
        return [{"probability": p} for p in Parallel(n_jobs=-1, max_nbytes=None)(tasks)]

    settings = {"version": 1, **asdict(fitting)}
    rows = cached_rows("classifier", settings, jobs, content, compute, piece_size=20)
    return list(rows.get("probability", []))
