"""The study's data, downloaded into an empty cache from a server with the upstream layouts."""

import csv
import gzip
import json
import re
import tarfile
import zipfile
from dataclasses import replace
from urllib.parse import urlsplit

import pooch

from goldless.paths import PACKAGE, outputs_folder
from goldless.qa.data import generated_answers, published_answers
from goldless.runtime import downloads
from goldless.runtime.provenance import used
from goldless.search.data import benchmarks, corpora
from goldless.study import manifest, preflight, steps
from goldless.study.parameters import checked, declared_by, load_profile

RAW = "raw.githubusercontent.com"
SHIFTS = f"{RAW}/modestyachts/squadshifts-website/b7cc4d50af791c36c49417fb94dd739d6a9e7bef/datasets"
TCU = f"{RAW}/marcusborela/ind-ir/332313761c2cda17f75a7dba2c78809515a15c77/data/juris_tcu"
STJ = f"{RAW}/duarteparente/ENGWEB2023-Projeto/c6ad573187bc3218669ee294f94bdd32f3ae2c2d/datasets"
SUBJQA = f"{RAW}/megagonlabs/SubjQA/6ea88c77802798b4a09a8218bd6bbde5b9cf4278/SubjQA"
BEIR = "public.ukp.informatik.tu-darmstadt.de/thakur/BEIR/datasets"
GLASGOW = "ir.dcs.gla.ac.uk/resources/test_collections"
SQUAD = f"{RAW}/rajpurkar/SQuAD-explorer/eee5fdbf62f8613a7812b03419e6b29617b74fd1"
BIPAR = f"{RAW}/sharejing/BiPaR/f6f01ee166871bf8a9b47afeb5f418f48bc61815"
SLEEPQA = f"{RAW}/IvaBojic/SleepQA/abd19e33a08e4d0ee4d868f7d95a50378d8bdc62/data"
FINANCE = f"{RAW}/patronus-ai/financebench/cc39aeb4afdf33909ee1412188bf89035950c2eb"
MOLWENI = f"{RAW}/HIT-SCIR/Molweni/2eb681d7e610ee3fda4ab3b4cc364554bd17ee67"
ANSWERS = {
    f"{BIPAR}/The performance results of BiPaR on BERT/BiPaR_Monolingual_EN": "bipar",
    f"{SLEEPQA}/processed/reader/oracle": "sleepqa",
    f"{FINANCE}/data": "financebench",
    f"{FINANCE}/results": "financebench",
} | {
    f"{SQUAD}/models/{upstream_name}.json": f"squad/predictions/{local_name}.json"
    for local_name, upstream_name in published_answers.SQUAD.values()
}
FOLDERS = {
    "squad": f"{SQUAD}/dataset",
    "bipar": f"{BIPAR}/Monolingual/EN",
    "sleepqa": f"{SLEEPQA}/training/oracle",
    "molweni": f"{MOLWENI}/MRC(withDiscourse)",
    "clapnq": f"{RAW}/primeqa/clapnq/eb26840d130f4dcf4c4c5c12a47d0beffc9cc586/annotated_data/dev",
    "squadshifts": SHIFTS,
    "policyqa": f"{RAW}/wasiahmad/PolicyQA/775538bc6d932e9d0dd16975d4373659cf8964fe/data",
    "assin": f"{RAW}/ruanchaves/assin/f8ed74afb10dbc9e588e66c764ca66b002a50fc5/sources",
    "stsb": f"{RAW}/PhilipMay/stsb-multi-mt/30de0dec4ee199b7f42351d3f1a0b19592955385/data",
    "cacm": f"{RAW}/fbergh/IR_Project/5fba42ddeb3de68c55f90074f747c32aa8d547fb/data/cacm",
    "cf": f"{RAW}/yamachita/bmt_modelo_vetorial/f5acc592d52fe6f77756231ee7470fa7f6bb2b61/data",
    "stackfaq": f"{RAW}/ML-Recipes/BERT-FAQ/3c184030c1819b462e29f665465ab4968657440e/data/StackFAQ",
    "cosqa": f"{RAW}/Jun-jie-Huang/CoCLR/14ebcacf9e9bc3e7109102632bc63047876f27d2/data/search",
    "techqa": f"{RAW}/DM2-ND/TransTQA/4f850328e96afffebd1cecce9ea5563739cd9d0e/data/techqa",
    "pira": f"{RAW}/C4AI/Pira/4666d88f1ecec8c3662de3ffaa0d313d924529c2/Data",
    "ragtruth": f"{RAW}/vectara/FaithJudge/ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d/eval_data",
    "mtrag": f"{RAW}/IBM/mt-rag-benchmark/cc5b1d481b391181b89f7ced860308482e785463/mtrag-human"
    "/evaluations",
    "faithbench": f"{RAW}/vectara/FaithBench/cf89797d82812c23b5d5e5c121f1d9b8983bbbce"
    "/data_for_release",
    "nq301": f"{RAW}/ehsk/OpenQA-eval/8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4/data",
    "trivia_judges": f"{RAW}/UMass-Meta-LLM-Eval/llm_eval/7c0bf28e75703cd41c6088bebb64eefcdf348bd4"
    "/results",
    "evouna": f"{RAW}/wangcunxiang/QA-Eval/90007d39d4ef0720984f80d56a586c66d6241e70/EVOUNA",
    "xquad": f"{RAW}/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285",
}
THESAURUS = f"{RAW}/LibreOffice/dictionaries/79fa1eebb4d852b0e933eef52e2d69da3bc850de/pt_PT"


def lay_out(data, served):
    def place(name):
        (served / name).parent.mkdir(parents=True, exist_ok=True)
        return served / name

    def records(name):
        return [json.loads(line) for line in (data / name).read_text("utf-8").rstrip().split("\n")]

    for folder, upstream in FOLDERS.items():
        place(upstream).symlink_to(data / folder)
    for upstream, local in ANSWERS.items():
        place(upstream).symlink_to(data / local)
    for domain in (data / "subjqa").iterdir():
        place(f"{SUBJQA}/{domain.name}/splits").symlink_to(domain)
    place(f"{THESAURUS}/th_pt_PT.dat").symlink_to(data / "thesaurus/th_pt_PT_v2.dat")
    for folder, name in [("cranfield", "cran"), ("cisi", "cisi")]:
        with tarfile.open(place(f"{GLASGOW}/{name}/{name}.tar.gz"), "w:gz") as tar:
            tar.add(data / folder, ".")
    for name in ("scifact", "nfcorpus"):
        with zipfile.ZipFile(place(f"{BEIR}/{name}.zip"), "w") as zipped:
            for path in (data / name).rglob("*.*"):
                zipped.write(path, path.relative_to(data))
    for name in ("query.csv", "qrel.csv"):
        place(f"{TCU}/{name}").symlink_to(data / "juristcu" / name)
    with place(f"{TCU}/doc.csv").open("w", encoding="utf-8", newline="") as file:
        judged = corpora.read_documents(data / "juristcu/judged_docs.jsonl")
        rows = [(document.id, document.text, "") for document in judged]
        csv.writer(file).writerows([("ID", "TEXT", "REFERENCE_LIST"), *rows, ("0", "Outro.", "")])
    with (data / "trec_dl/sources.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            lines = (data / "trec_dl" / row["file"]).read_bytes().splitlines(keepends=True)
            content = b"".join(lines)
            if row["path"].endswith(".gz"):  # an official run has more queries, in any order
                content = gzip.compress(b"".join([b"1 Q0 7 1 9.5 x\n", *lines[::-1]]), 1)
            place(f"{RAW}/{row['repository']}/{row['commit']}/{row['path']}").write_bytes(content)
    rulings = [
        {
            "url": f"/jstj.nsf/0/{ruling['id']}?OpenDocument",
            "Sumario": ruling["summary"],
            "DecisaoTextoIntegral": ruling["text"],
        }
        for ruling in records("stj/rulings.jsonl")
    ]
    for number in range(21):
        no_summary = {"url": f"/jstj.nsf/0/{number}?OpenDocument", "Sumario": None}
        page = [*rulings[number::21], no_summary]
        place(f"{STJ}/jstj/jstj_acordaos{34 + number}.json").write_text(json.dumps(page))


def test_the_study_finds_the_published_runs_data(public_data, server, monkeypatch):
    lay_out(public_data, server[0])
    retrieve = pooch.retrieve

    def from_loopback(url, *arguments, **options):
        parts = urlsplit(url)
        encoded = "?gzip-encoded" if url.endswith(".tar.gz") else ""
        return retrieve(f"{server[1]}/{parts.netloc}{parts.path}{encoded}", *arguments, **options)

    monkeypatch.setattr(pooch, "retrieve", from_loopback)
    monkeypatch.delenv("GOLDLESS_DATA")
    # A local copy of these four may hold the official records in other bytes.
    for name in ("squad/dev-v2.0.json", "squad/train-v1.1.json"):
        monkeypatch.delitem(downloads.CHECKSUMS, name)
    for name in list(downloads.CHECKSUMS):  # nor are the runs whole, or 2019's grades as spaced
        if re.match(r"trec_dl/(dl19/nist|.*/runs/)", name):
            monkeypatch.setitem(downloads.CHECKSUMS, name, None)
    for name in ("SCIFACT", "NFCORPUS"):
        monkeypatch.setattr(benchmarks, name, replace(getattr(benchmarks, name), checksum=None))

    declared = declared_by(*steps.NEEDS)
    used.clear()
    for name, value in checked(load_profile("study").parameters, declared).items():
        if not re.search("Model|Paraphraser", declared[name].kind):
            preflight.resolve(declared[name], value)

    records = manifest.read(outputs_folder() / "published")["notebooks"].values()
    published = {name: hash_ for record in records for name, hash_ in record["data"].items()}
    whole = {name for name in published if not re.search("^sample:|stj$|bundled|^paraph", name)}
    assert len(whole) >= 17
    assert {name: used.data[name] for name in whole} == {name: published[name] for name in whole}
    systems = [
        published_answers.load(source) for source in ("squad:dev", "bipar:test", "sleepqa:test")
    ]
    assert list(map(len, systems)) == [6, 1, 2] and len(published_answers.financebench()) == 450
    assert generated_answers.evouna()["question"].nunique() > 3000
    downloaded = corpora.load("stj")
    monkeypatch.setenv("GOLDLESS_DATA", str(public_data))
    assert downloaded == corpora.load("stj")


def test_every_address_on_github_names_a_commit():
    text = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    versions = re.findall(r"\{GITHUB\}/[^/]+/[^/]+/([^/\"]+)", text)
    assert len(versions) >= 9 and all(re.fullmatch("[0-9a-f]{40}", commit) for commit in versions)
