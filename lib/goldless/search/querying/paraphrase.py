"""Paraphrases from a file, a chat endpoint or a local model, behind one function."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.provenance import used
from goldless.search.querying import central
from goldless.search.querying.endpoint import Endpoint, without_thinking
from goldless.search.querying.local_model import Generator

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
IN_ITS_LANGUAGE = PROMPTS["en"].replace("short sentence.", "short sentence in the same language.")


def paraphraser(source: str) -> Paraphraser:
    """`source` is "bundled", a CSV file, URL#MODEL, a model's name or folder, or empty for none."""
    if source.lower().startswith(("http://", "https://")):
        return partial(_generate, Endpoint(source))
    path = Path(source).expanduser()
    if source in ("", "bundled") or path.is_file() or path.suffix.lower() == ".csv":
        written = _read({"": [], "bundled": BUNDLED}.get(source, [path]))
        used.data[f"paraphrases:{source}"] = digest(written)
        return lambda texts, _: [written.get(central.checksum(text), "") for text in texts]
    return partial(_generate, Generator(source))


def _read(paths: list[Path]) -> dict[str, str]:
    """Index by the checksum of the sentence, so that a paraphrase never meets another query."""
    written = {}
    for path in paths:
        rows = central.read_saved(path, ["document", "checksum", "paraphrase"])
        for checksum, text in zip(rows["checksum"], rows["paraphrase"], strict=True):
            if text.strip():
                written[checksum] = " ".join(text.split())
    return written


def _generate(writer: Endpoint | Generator, texts: list[str], language: str) -> list[str]:
    def compute(prompts: list[str]) -> list[Row]:
        replies = (
            writer.replies(prompts) if isinstance(writer, Generator) else map(writer.reply, prompts)
        )
        return [{"text": " ".join(reply.split())} for reply in replies]

    prompts = [PROMPTS.get(language, IN_ITS_LANGUAGE).format(text) for text in texts]
    # A local model writes batches of like length. An endpoint's replies are kept as they come.
    asked, size = (sorted(prompts, key=len), 16) if isinstance(writer, Generator) else (prompts, 1)
    settings = {"version": 1, "writer": writer.identity}
    again = None if isinstance(writer, Generator) else "text"  # a local model would say the same
    rows = cached_rows("paraphrasing", settings, asked, str, compute, size, unless_empty=again)
    written = dict(zip(asked, map(without_thinking, rows.get("text", [])), strict=True))
    return [written[prompt] for prompt in prompts]
