"""Compare search systems on a corpus that has no labelled queries."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count, suggest
from goldless.io.files import as_path, is_given
from goldless.io.output_folder import REPORT, Folder
from goldless.progress import tell
from goldless.search.data import corpora, trec
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder, available
from goldless.search.engines.systems import BM25, Systems, members
from goldless.search.querying import paraphrase, recipe
from goldless.search.querying.holdout import HeldOut, hold_out
from goldless.search.querying.recipe import HARD
from goldless.search.text.language import KNOWN
from goldless.tools.corpus import given, outputs, recommendation, sources
from goldless.tools.corpus.forecast import expected_time
from goldless.tools.corpus.given import GIVEN
from goldless.tools.outcomes import SearchComparison
from goldless.tools.report import write_report

Corpus: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]
FILES = ["summary.json", "systems.csv", "disagreements.csv", "held_out/corpus.jsonl"]


def compare_search(
    corpus: Corpus,
    out: str | Path | None = None,
    *,
    language: str | None = None,
    encoders: Sequence[str | Path] | None = None,
    paraphraser: str | Path | None = None,
    queries: str | Path | None = None,
    qrels: str | Path | None = None,
    runs: Mapping[str, given.Run] | None = None,
    max_documents: int | None = None,
    max_queries: int = recipe.MAX_QUERIES,
    columns: Mapping[str, str] | None = None,
    approximate: bool = False,
    seed: int = 0,
    report: bool = True,
    prefixes: Mapping[str, Sequence[str]] | None = None,
    fast: bool = False,
) -> SearchComparison:
    """Rank BM25, encoders and their hybrids on queries held out of `corpus`.

    The arguments are the options of `goldless search`. `runs` maps "NAME:STYLE" to a run,
    `columns` a role to a column's name, and `prefixes` an encoder to what it reads before a query
    and before a document. Files, the report among them, are written only with `out`.
    """
    require_count(max_documents=max_documents, max_queries=max_queries)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number of 0 or more, not {seed!r}.")
    if language not in (None, *KNOWN):
        raise InputError(
            f"The language must be one of {', '.join(sorted(KNOWN))}, not {language!r}."
        )
    if (queries is None) != (qrels is None):
        raise InputError("Give --queries and --qrels together.")
    notes: list[str] = []
    roles = corpora.COLUMNS.choosing(columns)
    if is_given(qrels):  # row numbers would match the wrong judgments
        roles = replace(roles, required=tuple({*roles.required, "id"}))
    documents, skipped = sources.documents(corpus, roles, max_documents, seed, notes)
    ids, real = {document.id for document in documents}, {}
    if is_given(queries) and is_given(qrels):
        paths = as_path(queries, "queries"), as_path(qrels, "qrels")
        real[GIVEN] = given.given_topics(*paths, ids, notes)
    folder = None if out is None else _folder(out, corpus)
    with folder.held(FILES + REPORT * report) if folder else nullcontext():
        language = language or sources.language_of(documents, notes)
        chosen = _encoders(
            KNOWN[language].encoders if encoders is None else encoders, prefixes or {}, fast
        )

        held = hold_out(documents, language, max_queries, seed)
        styles, names = recipe.styles(held, language), list(members(list(chosen)))
        expected = expected_time(held, list(chosen.values()), bool(real), documents, real)
        tell(f"{len(documents):,} documents ({language}), {len(names)} systems. {expected}")
        if is_given(paraphraser):
            styles |= _paraphrased(held, _name(paraphraser, "paraphraser"), language, notes)
        others = given.other_runs({} if runs is None else runs, styles | real, ids, names, notes)

        systems = Systems(held.documents, language, chosen, documents, approximate)
        found, costs = (
            systems.runs_by_style(styles),
            systems.costs([*styles[HARD].queries.values()]),
        )
        del systems  # before the next indexes take its memory
        if real:
            found |= Systems(documents, language, chosen, approximate=approximate).runs_by_style(
                real
            )
        leaking = given.leaking(styles[HARD], found[HARD], others[HARD], notes)
        found, styles = {style: own | others[style] for style, own in found.items()}, styles | real

        table = outputs.systems_table(styles, found, costs, seed, leaking)
        summary = outputs.summarise(table, len(documents), styles, notes)
        summary |= {"language": language, "seed": seed, "columns": roles.taken, "skipped": skipped}
        summary |= outputs.about_encoders(chosen) | {"fast": fast}
        notes += outputs.fast_notes(chosen)
        differences = recommendation.disagreements(
            styles[HARD], found[HARD], [BM25, *chosen, *others[HARD]]
        )
        result = SearchComparison(table, summary, differences)
        if folder:
            folder.write(outputs.files(result, held, styles, found))
            if report:
                write_report(folder, "your_corpus")
    return result


def _folder(out: str | Path, corpus: object) -> Folder:
    folder = Folder(out, "search")
    if isinstance(corpus, str | Path) and Path(corpus).resolve() == folder.path.resolve():
        raise InputError(f"{out} is the corpus itself. Choose another --out.")
    return folder


def _name(value: object, option: str) -> str:
    """A name, an address or a path, as it was typed."""
    as_path(value, option, "a name or a path")
    return str(value)


def _encoders(models: Any, prefixes: Mapping[str, Sequence[str]], fast: bool) -> dict[str, Encoder]:
    if isinstance(models, str) or not isinstance(models, Iterable):
        models = [models]
    names = [_name(model, "An encoder") for model in models]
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


def _paraphrased(held: HeldOut, source: str, language: str, notes: list[str]) -> dict[str, Topics]:
    """Reword the queries, by a model, an endpoint, or a file of their ids and new texts."""
    rows = held.queries
    if Path(source).expanduser().is_file():
        written = trec.read_queries(Path(source).expanduser())
        texts = [written.get(id_, "") for id_ in rows["id"]]
    else:
        rows = recipe.hard(held, language)
        texts = paraphrase.paraphraser(source)(list(rows["text"]), language)
    reworded = rows.assign(
        text=texts, copied=rows["text"].str.lower() == [t.lower() for t in texts]
    )
    reworded = reworded[reworded["text"] != ""]
    if reworded.empty:
        raise InputError(
            f"{source} gave no paraphrase. A file is queries/hard.tsv with its texts reworded."
        )
    notes.append(
        f"{len(reworded):,} queries were paraphrased, of which {reworded['copied'].sum():,} only "
        "copy."
    )
    return {"paraphrase": recipe.topics(reworded)}
