"""The systems to compare: check them before any slow work, foretell the time, and build them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goldless.errors import InputError, require_count, suggest
from goldless.io.files import as_path
from goldless.progress import duration
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.engines.base import Function
from goldless.search.engines.conventions import prefix_in_card
from goldless.search.engines.encoders import Encoder, Role, available
from goldless.search.engines.passages import as_documents, passages
from goldless.search.engines.reranking import CrossEncoder, named_after
from goldless.search.engines.systems import BM25, Systems, members
from goldless.search.live import server
from goldless.search.live.engine import Engine
from goldless.search.querying.recipe import HeldOut

MIN_CHUNK = 16  # tokens
TIMED_DOCUMENTS = 400  # about as many stand for the corpus when the time is foretold
ENOUGH_SECONDS = 1.0  # a timing that lasts this long is steady
OTHER_SECONDS = 10  # roughly, for the searches, the files and the report


@dataclass
class Candidates:
    """What the systems beside BM25 are made from, each by name.

    `chunks` are encoders with a passage length in tokens. `functions` are the user's
    `search(queries, depth)`, and `engines` are servers that have their own indexes.
    """

    encoders: dict[str, Encoder] = field(default_factory=dict)
    chunks: dict[str, tuple[Encoder, int]] = field(default_factory=dict)
    rerankers: dict[str, CrossEncoder] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    engines: dict[str, Engine] = field(default_factory=dict)

    @property
    def reranked(self) -> dict[str, tuple[str, CrossEncoder]]:
        """The reranked systems by name, each as its first stage's name and its reranker.

        Each reranker follows BM25, and also the hybrid of BM25 with every encoder.
        """
        first_stages = [BM25]
        if self.encoders:
            first_stages.append("+".join([BM25, *self.encoders]))
        return {
            named_after(first_stage, name): (first_stage, reranker)
            for name, reranker in self.rerankers.items()
            for first_stage in first_stages
        }

    def names(self) -> list[str]:
        """Every system's name. Those that would collide in the results are refused."""
        names = [*members(list(self.encoders)), *self.reranked, *self.functions, *self.engines]
        for name in self.chunks:
            names += [name, f"{BM25}+{name}"]
        folded = [name.casefold() for name in names]  # each names a file, too
        if repeated := [name for name in names if folded.count(name.casefold()) > 1]:
            raise InputError(f"Two systems are named {repeated[-1]!r}. Give each its own name.")
        if reserved := {"query", "document", "best"} & set(names):
            raise InputError(
                f"{min(reserved)!r} heads a column of the results. Rename that system."
            )
        return names

    def on(
        self,
        documents: list[Document],
        language: str,
        cut_as: list[Document] | None,
        approximate: bool,
    ) -> Systems:
        """Build all the systems but the engines on `documents`.

        `cut_as` is the corpus before the hold-out, which decides where passages are cut.
        """
        functions = {
            name: Function(name, search, documents) for name, search in self.functions.items()
        }
        systems = Systems(documents, language, self.encoders, cut_as, approximate)
        for name, (encoder, tokens) in self.chunks.items():
            systems.add_encoder(name, encoder, tokens)
        for name, (first_stage, reranker) in self.reranked.items():
            systems.add_reranker(reranker, first_stage, name)
        for name, function in functions.items():
            systems.add(name, function)
        return systems


def as_typed(value: object, option: str) -> str:
    """Return a name, an address or a path as text. Any other value of `option` is refused."""
    as_path(value, option, "a name or a path")
    return str(value)


def several(values: Any) -> list[Any]:
    """Return an option that may be None, one value or many as a list."""
    if values is None:
        return []
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        return [values]
    return list(values)


def named(values: object, option: str, example: str) -> dict[str, Any]:
    """Check that `option` is a dictionary by name. The error shows `example` as a value."""
    if not isinstance(values, Mapping | None):
        raise InputError(f'{option} must be a dictionary, as {{"name": {example}}}.')
    if not all(isinstance(name, str) and name.strip() for name in values or {}):
        raise InputError(f"Each name in {option} must be text, and not empty.")
    return dict(values or {})


def encoders(models: Any, prefixes: Mapping[str, Sequence[str]], fast: bool) -> dict[str, Encoder]:
    """Load the encoders. `prefixes` has what one reads before a query and before a document."""
    names = [as_typed(model, "An encoder") for model in several(models)]
    full_names = {Path(name).name: name for name in names}
    if not isinstance(prefixes, Mapping):
        raise InputError('prefixes must be a dictionary, as {"encoder": ("query: ", "passage: ")}.')
    pairs = {full_names.get(str(model), str(model)): pair for model, pair in prefixes.items()}
    for model, pair in pairs.items():
        if model not in names:
            raise InputError(f"--prefixes {model}: no such encoder. {suggest(model, names)}")
        if not isinstance(pair, list | tuple) or [type(text) for text in pair] != [str, str]:
            raise InputError(f"--prefixes {model}: give two, for a query and for a document.")
    chosen, _ = available(names, [], pairs, fast)
    for encoder in chosen.values():
        encoder.may_round = True
    return chosen


def prefix_notes(chosen: dict[str, Encoder]) -> list[str]:
    """Name each encoder that is given no prefix, although its card quotes one."""
    return [
        f"{name} ran with no prefixes, but its card quotes {quoted!r}. Read it, and give any that "
        "it needs with --prefixes."
        for name, encoder in chosen.items()
        if not any(encoder.prefixes) and (quoted := prefix_in_card(encoder.version))
    ]


def chunks(
    sizes: Any, chosen: dict[str, Encoder], notes: list[str]
) -> dict[str, tuple[Encoder, int]]:
    """Pair each of the `chosen` encoders with each passage size that is below its own limit."""
    chunked = {}
    for size in several(sizes):
        _require_chunk(size, chosen)
        for name, encoder in chosen.items():
            if size < encoder.room:
                chunked[f"{name}-chunk{size}"] = encoder, int(size)
            else:
                notes.append(
                    f"--chunk {size} adds nothing for {name}, which reads {encoder.room} tokens."
                )
    return chunked


def passages_by_size(
    sizes: Any, chosen: dict[str, Encoder], documents: list[Document]
) -> dict[int, list[Document]]:
    """Cut the documents at each size, by the first encoder's tokens, so all systems share them.

    With no `sizes`, the size is the most that every encoder reads.
    """
    if not chosen:
        raise InputError("--passages cuts by an encoder's tokens, and there is none.")
    sizes = several(sizes) or [min(encoder.room for encoder in chosen.values())]
    for size in sizes:
        _require_chunk(size, chosen)
    first = next(iter(chosen.values()))
    return {int(size): as_documents(documents, first, size) for size in sizes}


def _require_chunk(size: Any, chosen: dict[str, Encoder]) -> None:
    require_count(chunk=size)
    if size < MIN_CHUNK:
        raise InputError(f"--chunk {size} is too small. Give {MIN_CHUNK} tokens or more.")
    if not chosen:
        raise InputError("--chunk cuts passages for an encoder, and there is none.")


def rerankers(models: Any, fast: bool) -> dict[str, CrossEncoder]:
    """Load the rerankers, each by its short name, or by its full one if that is taken."""
    by_name: dict[str, CrossEncoder] = {}
    for model in dict.fromkeys(as_typed(model, "A reranker") for model in several(models)):
        reranker = CrossEncoder(model, fast)
        name = model if reranker.name in by_name else reranker.name
        by_name[name] = reranker
    return by_name


def engines(addresses: object, templates: Any) -> dict[str, Engine]:
    """Set up an engine for each of `addresses`. Two hosts are never sent the same credentials."""
    addresses = named(addresses, "engines", '"http://localhost:9200/index"')
    template_of = _templates_by_engine(templates, addresses)
    by_name = {
        name: Engine(
            name, as_typed(address, "An engine"), template_of.get(name, template_of.get(""))
        )
        for name, address in addresses.items()
    }
    hosts = {engine.server.host for name, engine in by_name.items() if not server.credentials(name)}
    if len(hosts) > 1 and (shared := server.credentials()):
        example = server.variable(next(iter(shared)), next(iter(by_name)))
        raise InputError(
            f"The same credentials would go to {' and '.join(sorted(hosts))}. Set them for each "
            f"engine, as in {example}."
        )
    return by_name


def _templates_by_engine(templates: Any, addresses: dict[str, Any]) -> dict[str, Any]:
    """A template is for one engine as NAME=FILE or {NAME: template}. One for all is keyed by ""."""
    if isinstance(templates, Mapping) and templates.keys() <= addresses.keys():
        return dict(templates)
    by_engine = {}
    for template in several(templates):
        engine = ""
        if isinstance(template, str):
            name, _, file = template.partition("=")
            if name in addresses and file:
                engine, template = name, file
        if engine in by_engine or not addresses:
            raise InputError("Each --query-template needs its own --engine. Write it as NAME=FILE.")
        by_engine[engine] = template
    return by_engine


def expected_time(
    held_out: HeldOut,
    encoders: list[Encoder],
    twice: bool,
    whole: Sequence[Document] = (),
    real: Mapping[str, Topics] | None = None,
    chunks: Iterable[tuple[Encoder, int]] = (),
) -> str:
    """Say how long a comparison will take, by timing the encoders on a sample of its texts.

    `whole` is the corpus before the hold-out. With `twice` it is embedded too, to be searched with
    the `real` queries.
    """
    step = 1 + len(held_out.documents) // TIMED_DOCUMENTS
    sample = [document.text for document in held_out.documents[::step]]
    originals = [document.text for document in whole[::step]] or sample
    characters = sum(len(document.text) for document in held_out.documents)
    scale = characters / max(sum(map(len, sample)), 1)
    queries = list(held_out.queries["text"])
    for topics in (real or {}).values():
        queries += topics.queries.values()

    seconds: float = OTHER_SECONDS
    unchunked = [(encoder, None) for encoder in encoders]
    for encoder, tokens in [*unchunked, *chunks]:
        texts = passages(sample, encoder, originals, tokens)[0]
        if twice:
            texts += passages(originals, encoder, None, tokens)[0]
        seconds += _seconds_to_embed(encoder, texts, "passage", scale)
    seconds += sum(_seconds_to_embed(encoder, queries, "query") for encoder in encoders)
    hint = " --max-documents draws a sample, and --fast is quicker." if seconds > 20 * 60 else ""
    return f"Expected time: about {duration(seconds)}.{hint}"


def _seconds_to_embed(encoder: Encoder, texts: list[str], role: Role, scale: float = 1) -> float:
    """Estimate the time to embed `scale` times as much text as that of `texts` which is not cached.

    Ever larger shares are timed, until one takes `ENOUGH_SECONDS` or a twentieth of the estimate.
    """
    uncached = sorted(encoder.not_embedded(texts, role), key=len)
    if not uncached:
        return 0
    encoder.prepare()
    step = max(len(uncached) // 4, 1)
    while True:
        share = encoder.not_embedded(uncached[step // 2 :: step], role)  # short and long alike
        began = time.perf_counter()
        encoder.embed(share, role)  # into the cache, so that none is embedded again
        elapsed = time.perf_counter() - began
        estimate = elapsed * scale * sum(map(len, uncached)) / max(sum(map(len, share)), 1)
        if step == 1 or elapsed > min(ENOUGH_SECONDS, estimate / 20):
            return estimate
        step = max(step // 3, 1)
