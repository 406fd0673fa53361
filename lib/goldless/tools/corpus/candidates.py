"""The systems that a user asked to compare: checked before any slow work, and built on a corpus."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goldless.errors import InputError, require_count, suggest
from goldless.io.files import as_path
from goldless.search.data.corpora import Document
from goldless.search.engines.base import Function
from goldless.search.engines.encoders import Encoder, available
from goldless.search.engines.reranking import CrossEncoder, named_after
from goldless.search.engines.systems import BM25, Systems, members
from goldless.search.live import server
from goldless.search.live.engine import Engine

MIN_CHUNK = 16  # tokens


@dataclass
class Candidates:
    encoders: dict[str, Encoder] = field(default_factory=dict)
    chunks: dict[str, tuple[Encoder, int]] = field(default_factory=dict)
    rerankers: dict[str, CrossEncoder] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    engines: dict[str, Engine] = field(default_factory=dict)

    @property
    def reranked(self) -> dict[str, tuple[str, CrossEncoder]]:
        """Each reranker follows BM25, and the hybrid of BM25 with every encoder."""
        stages = dict.fromkeys([BM25, "+".join([BM25, *self.encoders])])
        return {
            named_after(s, n): (s, model) for n, model in self.rerankers.items() for s in stages
        }

    def names(self) -> list[str]:
        found = [*members(list(self.encoders)), *self.reranked, *self.functions, *self.engines]
        found += [own for name in self.chunks for own in (name, f"{BM25}+{name}")]
        folded = [name.casefold() for name in found]  # each names a file, too
        if twice := [name for name in found if folded.count(name.casefold()) > 1]:
            raise InputError(f"Two systems are named {twice[-1]!r}. Give each its own name.")
        if taken := {"query", "document", "best"} & set(found):
            raise InputError(f"{min(taken)!r} heads a column of the results. Rename that system.")
        return found

    def on(
        self,
        documents: list[Document],
        language: str,
        cut_as: list[Document] | None,
        approximate: bool,
    ) -> Systems:
        """All but the engines, which have their own indexes."""
        functions = {name: Function(name, own, documents) for name, own in self.functions.items()}
        systems = Systems(documents, language, self.encoders, cut_as, approximate)
        for name, (encoder, tokens) in self.chunks.items():
            systems.add_encoder(name, encoder, tokens)
        for name, (first, model) in self.reranked.items():
            systems.add_reranker(model, first, name)
        for name, function in functions.items():
            systems.add(name, function)
        return systems


def as_typed(value: object, option: str) -> str:
    """A name, an address or a path."""
    as_path(value, option, "a name or a path")
    return str(value)


def several(values: Any) -> list[Any]:
    is_one = isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable)
    return [] if values is None else [values] if is_one else list(values)


def named(values: object, option: str, example: str) -> dict[str, Any]:
    if not isinstance(values, Mapping | None):
        raise InputError(f'{option} must be a dictionary, as {{"name": {example}}}.')
    if not all(isinstance(name, str) and name.strip() for name in values or {}):
        raise InputError(f"Each name in {option} must be text, and not empty.")
    return dict(values or {})


def encoders(models: Any, prefixes: Mapping[str, Sequence[str]], fast: bool) -> dict[str, Encoder]:
    names = [as_typed(model, "An encoder") for model in several(models)]
    short = {Path(name).name: name for name in names}
    if not isinstance(prefixes, Mapping):
        raise InputError('prefixes must be a dictionary, as {"encoder": ("query: ", "passage: ")}.')
    own = {short.get(str(model), str(model)): pair for model, pair in prefixes.items()}
    for model, pair in own.items():
        if model not in names:
            raise InputError(f"--prefixes {model}: no such encoder. {suggest(model, names)}")
        if not isinstance(pair, list | tuple) or [type(text) for text in pair] != [str, str]:
            raise InputError(f"--prefixes {model}: give two, for a query and for a document.")
    return available(names, [], own, fast)[0]


def chunks(
    sizes: Any, chosen: dict[str, Encoder], notes: list[str]
) -> dict[str, tuple[Encoder, int]]:
    found = {}
    for size in several(sizes):
        require_count(chunk=size)
        if size < MIN_CHUNK:
            raise InputError(f"--chunk {size} is too small. Give {MIN_CHUNK} tokens or more.")
        if not chosen:
            raise InputError("--chunk cuts passages for an encoder, and there is none.")
        for name, encoder in chosen.items():
            if size < encoder.room:
                found[f"{name}-chunk{size}"] = encoder, int(size)
            else:
                notes.append(
                    f"--chunk {size} adds nothing for {name}, which reads {encoder.room} tokens."
                )
    return found


def rerankers(models: Any, fast: bool) -> dict[str, CrossEncoder]:
    found: dict[str, CrossEncoder] = {}
    for model in dict.fromkeys(as_typed(model, "A reranker") for model in several(models)):
        own = CrossEncoder(model, fast)
        found[model if own.name in found else own.name] = own
    return found


def engines(addresses: object, templates: Any) -> dict[str, Engine]:
    """A template is for all the engines, or as NAME=FILE or {NAME: template} for one."""
    given, chosen = named(addresses, "engines", '"http://localhost:9200/index"'), {}
    if isinstance(templates, Mapping) and templates.keys() <= given.keys():
        chosen, templates = dict(templates), None
    for template in several(templates):
        name, _, file = template.partition("=") if isinstance(template, str) else ("", "", "")
        name, own = (name, file) if name in given and file else ("", template)
        if name in chosen or not given:
            raise InputError("Each --query-template needs its own --engine. Write it as NAME=FILE.")
        chosen[name] = own
    found = {
        name: Engine(name, as_typed(address, "An engine"), chosen.get(name, chosen.get("")))
        for name, address in given.items()
    }
    sharing = {own.server.host for name, own in found.items() if not server.credentials(name)}
    if len(sharing) > 1 and (shared := server.credentials()):
        example = server.variable(next(iter(shared)), next(iter(found)))
        raise InputError(
            f"The same credentials would go to {' and '.join(sorted(sharing))}. Set them for each "
            f"engine, as in {example}."
        )
    return found
