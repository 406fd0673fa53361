"""Table 3's classifiers, which predict whether a reader's answer is right.

One is the paper's network. The other is a logistic regression on the same inputs.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from goldless.errors import InputError
from goldless.qa.replication.classifier_inputs import MAJORITY, Method, inputs
from goldless.runtime.cache import Row, cached_rows


@dataclass(frozen=True)
class Fitting:
    """How the network is trained. The defaults are the paper's, from its section 2.8."""

    learning_rate: float = 0.01
    weight_decay: float = 0.005
    batch_size: int = 8
    max_epochs: int = 25
    min_epochs: int = 10  # from then on it stops once the training loss no longer falls
    max_gradient_norm: float = 10.0


class TrainingJob(NamedTuple):
    """One network to train, and the rows for it to predict."""

    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    seed: int


def predict(
    rows: pd.DataFrame, methods: list[Method], seeds: list[int], fitting: Fitting, delta: float
) -> pd.DataFrame:
    """Train each method on the dev questions, and predict the questions of the other splits.

    `rows` has a row per setting, protocol and question, as `Protocol.view` gives them. Dev
    questions whose context is `shared` with test are not trained on. `delta` is that of Eq. 3.

    The result has the columns `setting`, `protocol`, `split`, `id`, `method`, `seed` and the
    `probability` that the answer is right. A logistic regression involves no chance, so it has
    rows for the first seed alone.
    """
    predictions: list[pd.DataFrame] = []
    jobs: list[TrainingJob] = []
    job_keys: list[pd.DataFrame] = []  # for each job, the result's other columns
    for (setting, _), part in rows.groupby(["setting", "protocol"], sort=False):
        train = part[part["split"].eq("dev") & ~part["shared"]]
        test = part[part["split"] != "dev"]
        labels = train["exact"].to_numpy()
        if len(set(labels)) < 2:
            raise InputError(
                f"{setting}: the classifier needs both right and wrong answers, and the reader has "
                f"{labels.sum()} of {len(labels)} dev questions right. Use more questions, another "
                "reader or more training_tokens."
            )
        question_keys = test[["setting", "protocol", "split", "id"]]
        unlabelled = test.drop(columns=["exact", "f1"], errors="ignore")

        # Methods that have the same training inputs share their networks.
        by_train_inputs = defaultdict(list)
        for method in methods:
            keys = question_keys.assign(method=method.name, seed=seeds[0])
            if method == MAJORITY:
                majority = float(labels.mean() > 0.5)
                predictions += [keys.assign(seed=seed, probability=majority) for seed in seeds]
                continue
            oracle_labels = test["exact"].to_numpy() if method.oracle else None
            train_x, test_x = inputs(method, train, labels, unlabelled, delta, oracle_labels)
            if method.logistic:
                probability = logistic_probabilities(train_x, labels, test_x)
                predictions.append(keys.assign(probability=probability))
            else:
                by_train_inputs[_hash(train_x)].append((keys, train_x, test_x))
        for sharing in by_train_inputs.values():
            all_keys, train_matrices, test_matrices = zip(*sharing, strict=True)
            keys, test_x = pd.concat(all_keys), np.vstack(test_matrices)
            for seed in seeds:
                jobs.append(TrainingJob(train_matrices[0], labels, test_x, seed))
                job_keys.append(keys.assign(seed=seed))

    for keys, probability in zip(job_keys, _run_jobs(jobs, fitting), strict=True):
        predictions.append(keys.assign(probability=probability))
    table = pd.concat(predictions).astype({"probability": "float32"})
    method_order = {method.name: index for index, method in enumerate(methods)}
    return table.sort_values(
        "method", key=lambda names: names.map(method_order), kind="stable", ignore_index=True
    )


def cross_validate(
    rows: pd.DataFrame, methods: list[Method], seeds: list[int], delta: float, folds: int = 5
) -> pd.DataFrame:
    """As `predict`, but every question is tested, by classifiers that learnt from the other folds.

    The questions on one context stay in one fold, and the folds are about equally large.
    """
    questions = rows.drop_duplicates("id")
    folds = min(folds, questions["context"].nunique())
    if folds < 2:
        raise InputError("Cross-validation needs questions on two or more passages.")
    parts = []
    for _, tested in GroupKFold(folds).split(questions, groups=questions["context"]):
        is_tested = rows["id"].isin(questions["id"].iloc[tested])
        protocols = rows.loc[is_tested, "protocol"].unique()  # a small fold may lack one
        _require_both_kinds(rows[~is_tested], protocols)
        part = rows.assign(split=np.where(is_tested, "test", "dev"), shared=False)
        parts.append(part[part["protocol"].isin(protocols)])
    predictions = [predict(part, methods, seeds, Fitting(), delta) for part in parts]
    return pd.concat(predictions, ignore_index=True)


def _require_both_kinds(train: pd.DataFrame, protocols: Iterable[str]) -> None:
    with_cosines = train[train["tokens"] >= 2]
    for protocol in protocols:
        labels = with_cosines.loc[with_cosines["protocol"] == protocol, "exact"]
        if labels.nunique() < 2:
            raise InputError(
                "Each classifier must learn from right and wrong answers of two or more tokens, "
                f"and one would get {labels.sum()} right and {(~labels).sum()} wrong. Use more "
                "questions."
            )


def logistic_probabilities(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Fit a logistic regression, and return each test row's probability of being right.

    `train` and `test` are rows x M features, and `labels` has a truth value per training row. The
    features are standardised, the classes weighted equally, and the L2 penalty has C = 10 / M.
    """
    model = LogisticRegression(C=10 / train.shape[1], class_weight="balanced", max_iter=1000)
    fitted = make_pipeline(StandardScaler(), model).fit(train.astype(float), labels)
    return fitted.predict_proba(test.astype(float))[:, 1]


def network_probabilities(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray, fitting: Fitting, seed: int
) -> np.ndarray:
    """Train the paper's network, and return each test row's probability of being right.

    `train` and `test` are rows x M features in float32, and `labels` has a truth value per
    training row.
    """
    torch.set_flush_denormal(True)  # weight decay drives unused weights into slow subnormals
    try:
        network = fit_network(train, labels, fitting, seed)
    finally:
        torch.set_flush_denormal(False)
    return network(torch.tensor(test)).sigmoid().detach().numpy()


def build_network(width: int) -> nn.Module:
    """The paper's network: one hidden layer that is as wide as the input x.

        z = max(0, W x + b)              Eq. 4, where W is width x width
        P(right) = sigmoid(v . z + c)    Eq. 5

    The module maps rows x width to a logit per row, so the caller applies the sigmoid. The paper
    prints Eq. 4 without the max, but its first author's code has it.
    """
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1), nn.Flatten(0))


def fit_network(inputs: np.ndarray, labels: np.ndarray, fitting: Fitting, seed: int) -> nn.Module:
    """Train the network on rows x features, by Adam on the cross-entropy of the `labels`.

    The two classes are weighted equally.
    """
    torch.manual_seed(seed)
    x, y = torch.tensor(inputs), torch.tensor(labels, dtype=torch.float32)
    network = build_network(x.shape[1])
    weights = list(network.parameters())
    criterion = nn.BCEWithLogitsLoss(pos_weight=(1 - y).sum() / y.sum())
    optimizer = torch.optim.Adam(
        weights, fitting.learning_rate, weight_decay=fitting.weight_decay, fused=True
    )
    previous_loss = np.inf
    for epoch in range(1, fitting.max_epochs + 1):
        epoch_loss = 0.0
        for batch in torch.randperm(len(x)).split(fitting.batch_size):
            optimizer.zero_grad()
            loss = criterion(network(x[batch]), y[batch])
            loss.backward()
            _clip_gradients(weights, fitting.max_gradient_norm)
            optimizer.step()
            epoch_loss += loss.item() * len(batch)
        if epoch >= fitting.min_epochs and epoch_loss >= previous_loss:
            break
        previous_loss = epoch_loss
    return network


def _clip_gradients(weights: list[nn.Parameter], max_norm: float) -> None:
    """Check the norm first: torch's clipping costs as much as the rest of a step here."""
    gradients = [weight.grad.view(-1) for weight in weights if weight.grad is not None]
    if sum(gradient.dot(gradient).item() for gradient in gradients) > max_norm**2:
        nn.utils.clip_grad_norm_(weights, max_norm)


def _hash(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def _run_jobs(jobs: list[TrainingJob], fitting: Fitting) -> list[np.ndarray]:
    """Return each job's `network_probabilities`, from the cache or else trained on all cores."""

    def content(job: TrainingJob) -> object:
        return [_hash(job.train), _hash(job.labels), _hash(job.test)], job.seed

    def compute(piece: list[TrainingJob]) -> list[Row]:
        tasks = (
            delayed(network_probabilities)(job.train, job.labels, job.test, fitting, job.seed)
            for job in piece
        )
        results = Parallel(n_jobs=-1, max_nbytes=None)(tasks)
        return [{"probability": probability} for probability in results]

    settings = {"version": 1, **asdict(fitting)}
    rows = cached_rows("classifier", settings, jobs, content, compute, piece_size=20)
    return list(rows.get("probability", []))
