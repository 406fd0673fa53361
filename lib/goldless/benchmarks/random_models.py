"""Models of the study's kinds and sizes with random weights, so that nothing is downloaded."""

from pathlib import Path
from typing import Any

import torch
import transformers

from goldless.paths import SAMPLE

_BASE = {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072}
_SMALL = {"hidden_size": 384, "num_attention_heads": 12, "intermediate_size": 1536}
_DEBERTA_V3 = {
    "vocab_size": 128_100,
    "relative_attention": True,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "id2label": {0: "entailment", 1: "neutral", 2: "contradiction"},
}
_SMOLLM2 = {
    "vocab_size": 49_152,
    "hidden_size": 576,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "intermediate_size": 1536,
    "tie_word_embeddings": True,
}
_NO_DROPOUT = {"dropout": 0, "attention_dropout": 0, "qa_dropout": 0}
# Each model's family, transformers' class for it, its layers, and its other settings.
_MODELS: dict[str, tuple[str, str, int, dict[str, Any]]] = {
    "reader": ("distilbert", "AutoModelForQuestionAnswering", 6, _NO_DROPOUT),
    "checker": ("roberta", "AutoModelForQuestionAnswering", 12, _BASE),
    "encoder": ("bert", "AutoModel", 12, _SMALL),
    "reranker": ("bert", "AutoModelForSequenceClassification", 6, _SMALL | {"num_labels": 1}),
    "entailment": ("deberta-v2", "AutoModelForSequenceClassification", 12, _BASE | _DEBERTA_V3),
    "chat model": ("llama", "AutoModelForCausalLM", 30, _SMOLLM2),
}
_VOCABULARY = 3000
_TINY = {
    "vocab_size": _VOCABULARY,
    "num_hidden_layers": 2,
    "initializer_range": 0.2,  # or so narrow a model would hardly heed its input
    "hidden_size": 32,
    "hidden_dim": 32,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}


def save_all(folder: Path, tiny: bool) -> dict[str, Path]:
    """Save one model of each kind below `folder`, and return their folders by kind."""
    texts = [path.read_text("utf-8") for path in sorted(SAMPLE.glob("*.json"))]
    tokenizer = transformers.DistilBertTokenizer(model_max_length=500)
    tokenizer = tokenizer.train_new_from_iterator(texts, _VOCABULARY, show_progress=False)
    tokenizer.chat_template = "User: {{ messages[0].content }}\nAssistant:"
    torch.manual_seed(0)
    for name, (family, kind, layers, settings) in _MODELS.items():
        settings = settings | {"num_hidden_layers": layers, "pad_token_id": tokenizer.pad_token_id}
        if tiny:
            settings |= _TINY
        config = transformers.AutoConfig.for_model(family, **settings)
        getattr(transformers, kind).from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return {name: folder / name for name in _MODELS}
