"""Paraphrases from a file, a chat endpoint or a local model, behind one function."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from goldless.io.named_sources import is_address
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.chat import Endpoint, without_thinking
from goldless.runtime.hardware import backend, device
from goldless.runtime.provenance import used
from goldless.search.querying import central

# Takes sentences and their language, and returns a paraphrase of each, or "" if it has none.
Paraphraser = Callable[[list[str], str], list[str]]
BUNDLED = [SAMPLE / "paraphrases.csv", Path(__file__).with_name("ruling_paraphrases.csv")]
# The paper's instruction, reworded: one short sentence, in other words, for a child.
PROMPTS = {
    "pt": "Reescreve esta frase como se falasses com uma criança. Usa palavras diferentes e "
    "responde com uma única frase curta, em português.\n\nFrase: {}\nResposta:",
    "en": "Rewrite this sentence as if you were talking to a child. Use different words, and "
    "answer with a single short sentence.\n\nSentence: {}\nAnswer:",
}
ANY_LANGUAGE_PROMPT = PROMPTS["en"].replace(
    "short sentence.", "short sentence in the same language."
)
MAX_NEW_TOKENS = 96  # of a local model's reply
_BATCH_SIZE = 16  # of a local model


class LocalModel:
    """A Hugging Face model that follows an instruction: flan-t5, or a chat model.

    Its weights are loaded only when it is first asked for a reply.
    """

    def __init__(self, model: str) -> None:
        models.silence_transformers()
        self.version = models.locate(model)
        self.identity = [self.version.revision, backend()]  # goes into the cache's key

    @cached_property
    def _tokenizer_and_model(self) -> tuple[Any, Any]:
        is_seq2seq = self.version.load(AutoConfig).is_encoder_decoder
        model_class = AutoModelForSeq2SeqLM if is_seq2seq else AutoModelForCausalLM
        model = self.version.load(model_class, dtype="float32")
        return self.version.load(AutoTokenizer), model.to(device())

    def replies(self, prompts: list[str]) -> list[str]:
        """Answer a batch of prompts. Decoding is greedy, so a prompt always gets the same reply."""
        tokenizer, model = self._tokenizer_and_model
        is_seq2seq = model.config.is_encoder_decoder
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        tokenizer.padding_side = "right" if is_seq2seq else "left"
        options = {"padding": True, "return_tensors": "pt"}
        if tokenizer.chat_template:
            chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
            inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, **options)
        else:
            inputs = tokenizer(prompts, **options)
        output = model.generate(
            **inputs.to(model.device), max_new_tokens=MAX_NEW_TOKENS, do_sample=False
        )
        # A causal model's output begins with its prompt.
        reply_start = 0 if is_seq2seq else inputs["input_ids"].shape[1]
        return tokenizer.batch_decode(output[:, reply_start:], skip_special_tokens=True)


def paraphraser(source: str) -> Paraphraser:
    """Return a function that takes sentences and their language, and paraphrases each.

    `source` is "bundled", a CSV file, URL#MODEL, a model's name or folder, or empty for none.
    A sentence that the source has no paraphrase for gets "".
    """
    if is_address(source):
        return partial(_generate, Endpoint(source))
    path = Path(source).expanduser()
    if source == "":
        files = []
    elif source == "bundled":
        files = BUNDLED
    elif path.is_file() or path.suffix.lower() == ".csv":
        files = [path]
    else:
        return partial(_generate, LocalModel(source))
    by_checksum = _read_paraphrases(files)
    used.data[f"paraphrases:{source}"] = digest(by_checksum)
    return lambda texts, _: [by_checksum.get(central.checksum(text), "") for text in texts]


def _read_paraphrases(paths: list[Path]) -> dict[str, str]:
    """Index paraphrases by their sentence's checksum, so that none is given to another sentence."""
    by_checksum = {}
    for path in paths:
        rows = central.read_saved(path, ["document", "checksum", "paraphrase"])
        for checksum, text in zip(rows["checksum"], rows["paraphrase"], strict=True):
            if text.strip():
                by_checksum[checksum] = " ".join(text.split())
    return by_checksum


def _generate(writer: Endpoint | LocalModel, texts: list[str], language: str) -> list[str]:
    """Have a model paraphrase each text, unless its reply is in the cache."""
    prompts = [PROMPTS.get(language, ANY_LANGUAGE_PROMPT).format(text) for text in texts]
    if isinstance(writer, LocalModel):
        queue = sorted(prompts, key=len)  # prompts of like length need little padding
        batch_size = _BATCH_SIZE
        unless_empty = None  # asked again, it would say the same
    else:
        queue = prompts
        batch_size = 1  # so that each reply is saved as it comes
        unless_empty = "text"
    settings = {"version": 1, "writer": writer.identity}
    compute = partial(_reply_rows, writer)
    rows = cached_rows(
        "paraphrasing", settings, queue, str, compute, batch_size, unless_empty=unless_empty
    )
    replies = dict(zip(queue, rows.get("text", []), strict=True))
    return [without_thinking(replies[prompt]) for prompt in prompts]


def _reply_rows(writer: Endpoint | LocalModel, prompts: list[str]) -> list[Row]:
    if isinstance(writer, LocalModel):
        replies = writer.replies(prompts)
    else:
        replies = [writer.reply(prompt) for prompt in prompts]
    return [{"text": " ".join(reply.split())} for reply in replies]
