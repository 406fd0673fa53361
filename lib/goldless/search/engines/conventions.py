"""How a model's own files say that it is to be used: its prefixes, and its similarity."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers

from goldless.errors import InputError
from goldless.runtime.models import ModelVersion

E5 = ("query: ", "passage: ")  # the prefixes that the E5 models were trained with
_WEB_SEARCH = "Given a web search query, retrieve relevant passages that answer the query"
_E5_INSTRUCT = (f"Instruct: {_WEB_SEARCH}\nQuery: ", "")
_NOMIC = ("search_query: ", "search_document: ")
_PREFIX_IN_CARD = re.compile(r"""["'`](Represent th[^\n"'`]{0,80}|Instruct|\w*query): """)


@dataclass(frozen=True)
class Conventions:
    """What an encoder expects before each text, and how its vectors are compared."""

    prefixes: tuple[str, str]  # for a query, and for a passage
    similarity: str  # cosine or dot


def of(version: ModelVersion) -> Conventions:
    """Read an encoder's conventions from its files.

    A model is refused unless it gives one vector per text, compared by cosine or by dot product.
    """
    saved = version.config("config_sentence_transformers.json")
    modules = [module["type"].rpartition(".")[2] for module in version.config("modules.json")]
    _require_plain_encoder(version, saved.get("model_type") or "SentenceTransformer", modules)
    similarity = saved.get("similarity_fn_name") or "cosine"
    if similarity == "euclidean" and "Normalize" in modules:  # the same order
        similarity = "cosine"
    if similarity not in ("cosine", "dot", "dot_product"):
        raise InputError(
            f"{version.name} compares texts by {similarity}, and only cosine and dot are "
            "supported. Search with it yourself, and pass the result with --run."
        )
    return Conventions(_prefixes(version, saved), similarity.removesuffix("_product"))


def prefix_in_card(version: ModelVersion) -> str:
    """A prefix for queries that the model's card quotes, or ""."""
    quoted = _PREFIX_IN_CARD.search(version.text("README.md"))
    return f"{quoted[1]}: " if quoted else ""


def require_cross_encoder(version: ModelVersion) -> None:
    """Refuse a model that does not score the relevance of a text to a query.

    It would be loaded with a head of random weights, and rank by chance.
    """
    config = version.config()
    labels = [str(name).lower() for name in (config.get("id2label") or {}).values()]
    gives_relevance = (
        len(labels) < 2 or labels == ["label_0", "label_1"] or labels[1:] == ["relevant"]
    )
    saved = version.config("config_sentence_transformers.json")
    if not _scores_pairs(config):
        cause = "has no head that scores a pair of texts. If it is an encoder, use --encoder"
    elif not gives_relevance:
        cause = f"sorts texts into {len(labels)} classes, and gives no score of relevance"
    elif _needs_remote_code(config, "AutoModelForSequenceClassification"):
        cause = "needs code of its own, which is never run"
    elif any((saved.get("prompts") or {}).values()):
        cause = "needs a prompt, which is not supported. Pass its results with --run"
    else:
        return
    raise InputError(f"--reranker {version.name} {cause}.")


def _prefixes(version: ModelVersion, saved: dict[str, Any]) -> tuple[str, str]:
    """The saved prompts for a query and a passage, or else the default prompt, or the family's."""
    prompts = saved.get("prompts") or {}
    query = prompts.get("query") or ""
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    if query or passage:
        return query, passage
    default = prompts.get(saved.get("default_prompt_name")) or ""
    return (default, default) if default else _family_prefixes(version)


def _scores_pairs(config: dict[str, Any]) -> bool:
    architectures = config.get("architectures") or []
    return any(name.endswith("ForSequenceClassification") for name in architectures)


def _needs_remote_code(config: dict[str, Any], auto_class: str) -> bool:
    """Whether the model names a class that transformers does not have."""
    name = (config.get("auto_map") or {}).get(auto_class, auto_class)
    return not hasattr(transformers, name.rpartition(".")[2])


def _family_prefixes(version: ModelVersion) -> tuple[str, str]:
    """E5's and Nomic's files leave their prefixes out, so they are known by name.

    In a folder of another name, the model's card still gives them.
    """
    name = set(re.split("[-_/]", f"{version.name}/{Path(version.location).name}".lower()))
    card = "" if version.commit else version.text("README.md")
    is_e5_card = re.search(r"\be5\b", card, re.I)
    if {"e5", "instruct"} <= name or (is_e5_card and "Instruct: " in card):
        return _E5_INSTRUCT
    if "e5" in name or (is_e5_card and all(prefix in card for prefix in E5)):
        return E5
    if {"nomic", "embed"} <= name or all(prefix in card for prefix in _NOMIC):
        return _NOMIC
    return "", ""


def _require_plain_encoder(version: ModelVersion, kind: str, modules: list[str]) -> None:
    config = version.config()
    if kind == "CrossEncoder" or (_scores_pairs(config) and "Pooling" not in modules):
        raise InputError(
            f"{version.name} is a cross-encoder or classifier: it gives scores, not vectors. "
            "Compare a cross-encoder with --reranker."
        )
    if kind != "SentenceTransformer" or {"StaticEmbedding", "Router", "Asym"} & set(modules):
        cause = "is a static, sparse, multi-vector or Router encoder, which is not supported"
    elif _needs_remote_code(config, "AutoModel"):
        cause = "needs code of its own, which is never run"
    else:
        return
    raise InputError(
        f"{version.name} {cause}. Search with it yourself, and pass the result with --run."
    )
