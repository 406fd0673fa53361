"""How an encoder's own files say that it is to be used: its prefixes, and its similarity."""

import re
from dataclasses import dataclass
from pathlib import Path

import transformers

from goldless.errors import InputError
from goldless.runtime.models import ModelVersion

E5 = ("query: ", "passage: ")


@dataclass(frozen=True)
class Conventions:
    prefixes: tuple[str, str]  # for a query, and for a passage
    similarity: str  # cosine or dot


def of(version: ModelVersion) -> Conventions:
    """Refuse a model that one vector per text, compared in either way, would misrepresent."""
    saved = version.config("config_sentence_transformers.json")
    modules = [module["type"].rpartition(".")[2] for module in version.config("modules.json")]
    _require_plain(version, saved.get("model_type") or "SentenceTransformer", modules)
    similarity = saved.get("similarity_fn_name") or "cosine"
    if similarity == "euclidean" and "Normalize" in modules:  # the same order
        similarity = "cosine"
    if similarity not in ("cosine", "dot", "dot_product"):
        raise InputError(
            f"{version.name} compares texts by {similarity}, and only cosine and dot are "
            "supported. Search with it yourself, and pass the result with --run."
        )
    prompts = saved.get("prompts") or {}

    document = next(filter(None, map(prompts.get, ["document", "passage", "corpus"])), "")
    prefixes = prompts.get("query") or "", document
    if not any(prefixes):
        default = prompts.get(saved.get("default_prompt_name")) or ""
        prefixes = E5 if not default and _is_e5(version) else (default, default)
    return Conventions(prefixes, similarity.removesuffix("_product"))


def _is_e5(version: ModelVersion) -> bool:
    """E5's files leave its prefixes out. In a folder of another name, its card still gives them."""
    if "e5" in re.split("[-_/]", f"{version.name}/{Path(version.location).name}".lower()):
        return True
    card = "" if version.commit else version.text("README.md")
    return bool(re.search(r"\be5\b", card, re.I)) and all(prefix in card for prefix in E5)


def _require_plain(version: ModelVersion, kind: str, modules: list[str]) -> None:
    config = version.config()
    classes = config.get("architectures") or []
    own_code = (config.get("auto_map") or {}).get("AutoModel", "AutoModel").rpartition(".")[2]
    scores_pairs = any(name.endswith("ForSequenceClassification") for name in classes)
    if kind == "CrossEncoder" or (scores_pairs and "Pooling" not in modules):
        cause = "is a cross-encoder or classifier: it gives scores, not vectors"
    elif kind != "SentenceTransformer" or {"StaticEmbedding", "Router", "Asym"} & set(modules):
        cause = "is a static, sparse, multi-vector or Router encoder, which is not supported"
    elif not hasattr(transformers, own_code):
        cause = "needs code of its own, which is never run"
    else:
        return
    raise InputError(
        f"{version.name} {cause}. Search with it yourself, and pass the result with --run."
    )
