"""Train Table 3's classifiers on dev questions, and predict the others."""

import hashlib
from collections import defaultdict
from dataclasses import asdict

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from goldless.errors import InputError
from goldless.qa.replication.classifier_inputs import MAJORITY, Method, inputs
from goldless.qa.replication.network import Fitting, fit_predict
from goldless.runtime.cache import Row, cached_rows

Job = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # train, labels, test, seed


def predict(
    rows: pd.DataFrame, methods: list[Method], seeds: list[int], fitting: Fitting, delta: float
) -> pd.DataFrame:
    """Return a `probability` per setting, protocol, method, seed and question outside dev.

    Dev questions whose context is also tested are not trained on. A logistic regression draws
    nothing by lot, so it has the first seed alone.
    """
    frames: list[pd.DataFrame] = []
    jobs: list[tuple[pd.DataFrame, Job]] = []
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
        alike = defaultdict(list)  # methods that differ only on test rows share their networks
        for method in methods:
            named = keys.assign(method=method.name, seed=seeds[0])
            if method == MAJORITY:
                commoner = float(labels.mean() > 0.5)
                frames += [named.assign(seed=seed, probability=commoner) for seed in seeds]
                continue
            oracle = test["exact"].to_numpy() if method.oracle else None
            seen, unseen = inputs(method, train, labels, unlabelled, delta, oracle)
            if method.logistic:
                frames.append(named.assign(probability=logistic(seen, labels, unseen)))
            else:
                alike[_hash(seen)].append((named, seen, unseen))
        for group in alike.values():
            names, (seen, *_), unseens = zip(*group, strict=True)
            named, unseen = pd.concat(names), np.vstack(unseens)
            jobs += [(named.assign(seed=seed), (seen, labels, unseen, seed)) for seed in seeds]
    results = _probabilities([job for _, job in jobs], fitting)
    frames += [run.assign(probability=p) for (run, _), p in zip(jobs, results, strict=True)]
    order = {method.name: place for place, method in enumerate(methods)}
    found = pd.concat(frames).astype({"probability": "float32"})
    return found.sort_values(
        "method", key=lambda names: names.map(order), kind="stable", ignore_index=True
    )


def logistic(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Standardised inputs, the classes weighted equally, and a penalty that grows with width."""
    model = LogisticRegression(C=10 / train.shape[1], class_weight="balanced", max_iter=1000)
    fitted = make_pipeline(StandardScaler(), model).fit(train.astype(float), labels)
    return fitted.predict_proba(test.astype(float))[:, 1]


def _hash(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def _probabilities(jobs: list[Job], fitting: Fitting) -> list[np.ndarray]:
    def content(job: Job) -> object:
        return [_hash(array) for array in job[:3]], job[3]

    def compute(piece: list[Job]) -> list[Row]:
        tasks = (delayed(fit_predict)(*job[:3], fitting, job[3]) for job in piece)
        return [{"probability": p} for p in Parallel(n_jobs=-1, max_nbytes=None)(tasks)]

    settings = {"version": 1, **asdict(fitting)}
    rows = cached_rows("classifier", settings, jobs, content, compute, piece_size=20)
    return list(rows.get("probability", []))
