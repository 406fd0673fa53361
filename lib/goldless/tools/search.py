"""Compare search systems on a corpus that has no labelled queries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from goldless.columns import Columns
from goldless.errors import InputError, require_count
from goldless.progress import tell
from goldless.results import REPORT, Folder, as_csv, as_json
from goldless.search import advice, corpora, outside, paraphrase, recipe, trec
from goldless.search.corpora import Document
from goldless.search.encoders import available
from goldless.search.holdout import HeldOut, hold_out
from goldless.search.language import ENCODERS, OTHER, detect
from goldless.search.outside import GIVEN
from goldless.search.recipe import HARD
from goldless.search.systems import BM25, Systems, members
from goldless.search.trec import Topics
from goldless.tables import frame_records
from goldless.tools import search_outputs
from goldless.tools.outcomes import SearchComparison


def compare_search(
    corpus: str | Path | pd.DataFrame,
    out: str | Path | None = None,
    *,
    language: str | None = None,
    encoders: Sequence[str | Path] | None = None,
    paraphraser: str | Path | None = None,
    queries: str | Path | None = None,
    qrels: str | Path | None = None,
    runs: Mapping[str, str | Path] | None = None,
    max_documents: int | None = None,
    max_queries: int = recipe.MAX_QUERIES,
    columns: Mapping[str, str] | None = None,
    approximate: bool = False,
    seed: int = 0,
    report: bool = True,
) -> SearchComparison:
    """Rank BM25, encoders and their hybrids on queries held out of `corpus`.

    The arguments are the options of `goldless search`. `runs` maps "NAME:STYLE" to a TREC run, and
    `columns` a role to a column's name. Files, the report among them, are written only with `out`.
    """
    require_count(max_documents=max_documents, max_queries=max_queries)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number of 0 or more, not {seed!r}.")
    if language not in (None, "en", "pt"):
        raise InputError(f"The language must be en or pt, not {language!r}.")
    if (queries is None) != (qrels is None):
        raise InputError("Give --queries and --qrels together.")
    notes: list[str] = []
    roles = corpora.COLUMNS.choosing(columns)
    if qrels:  # row numbers would match the wrong judgments
        roles = replace(roles, required=tuple({*roles.required, "id"}))
    documents = _documents(corpus, roles, max_documents, seed, notes)
    detected = language or detect(
        document.text for document in documents[:: 1 + len(documents) // 500]
    )
    language = "en" if detected == OTHER else detected
    if detected == OTHER:
        notes.append(
            "The corpus seems to be neither English nor Portuguese. BM25 is at a disadvantage "
            "with English stemming and stop words: bring your engine's run with --run."
        )
    ids = {document.id for document in documents}
    given = (
        {
            GIVEN: outside.given_topics(
                Path(queries).expanduser(), Path(qrels).expanduser(), ids, notes
            )
        }
        if queries and qrels
        else {}
    )
    folder = Folder(out, "search") if out is not None else None
    if folder:
        if (
            isinstance(corpus, str | Path)
            and Path(corpus).expanduser().resolve() == folder.path.resolve()
        ):
            raise InputError(f"{out} is the corpus itself. Choose another --out.")
        folder.check(
            [
                "summary.json",
                "systems.csv",
                "disagreements.csv",
                "held_out/corpus.jsonl",
                *REPORT * report,
            ]
        )
    models = [encoders] if isinstance(encoders, str | Path) else encoders
    chosen, _ = available(
        [str(model) for model in (ENCODERS[detected] if models is None else models)], []
    )

    held = hold_out(documents, language, max_queries, seed)
    styles = recipe.styles(held, language)
    characters = sum(len(d.text) for d in documents) + held.queries["text"].str.len().sum()
    characters += min(sum(len(d.text) for d in documents), 1000 * len(held.queries)) * bool(given)
    seconds = advice.expected_seconds(characters, list(chosen.values()))
    tell(
        f"{len(documents):,} documents ({detected}), {len(held.queries):,} queries, "
        f"{len(members(list(chosen)))} systems. "
        f"Expected time: about {max(round(seconds / 60), 1):,} min, less what is cached"
        + (", plus paraphrasing." if paraphraser else ".")
        + (" --max-documents draws a sample." if seconds > 1200 else "")
    )
    if paraphraser:
        styles |= _paraphrased(held, str(paraphraser), language, notes)
    others = outside.other_runs(runs or {}, styles | given, ids, list(members(list(chosen))), notes)

    systems = Systems(held.documents, language, chosen, documents, approximate)
    found = systems.runs_by_style(styles)
    costs = systems.costs(list(styles[HARD].queries.values()))
    if given:
        del systems
        found |= Systems(documents, language, chosen, approximate=approximate).runs_by_style(given)
    found, styles = {style: own | others[style] for style, own in found.items()}, styles | given

    table = search_outputs.systems_table(styles, found, costs, seed)
    compared = [BM25, *chosen, *others[HARD]]
    differences = advice.disagreements(styles[HARD], found[HARD], compared)
    summary = search_outputs.summarise(table, len(documents), styles, notes)
    summary |= {
        "language": detected,
        "encoders": {name: e.version.revision for name, e in chosen.items()},
        "seed": seed,
    }
    if folder:
        tables = {
            "systems.csv": as_csv(table),
            "disagreements.csv": as_csv(differences, for_excel=True),
        }
        folder.write(
            {
                "summary.json": as_json(summary),
                **tables,
                **search_outputs.exchange_files(held, styles, found),
            }
        )
        if report:
            from goldless.tools.report import write_report

            write_report(folder, "your_corpus")
    return SearchComparison(table, summary, differences)


def _documents(
    corpus: str | Path | pd.DataFrame,
    columns: Columns,
    limit: int | None,
    seed: int,
    notes: list[str],
) -> list[Document]:
    if isinstance(corpus, pd.DataFrame):
        records = frame_records(corpus, columns)
        everything = corpora.checked(corpora.from_records(records), "The table")
    else:
        is_own = str(corpus) == "stj" and Path("stj").exists()  # and not the study's rulings
        everything = corpora.load("./stj" if is_own else str(corpus), columns=columns)
    documents = corpora.sample(everything, limit, seed)
    if len(documents) < len(everything):
        notes.append(
            f"A seeded sample of {len(documents):,} of the {len(everything):,} documents was "
            "searched."
        )
    if empty := [document.id for document in documents if not document.text.strip()]:
        notes.append(
            f"{len(empty):,} documents, such as {empty[0]!r}, are empty and cannot be found."
        )
    return documents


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
