"""Against a stand-in on loopback, for the failures that a real server does not give on demand."""

import base64
import http.server
import json
import threading
from types import SimpleNamespace

import pytest

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.search.live import server
from goldless.search.live.engine import Engine, load_template

HITS = [{"_id": "a", "_source": {"title": "Bees", "part": {"text": "They swarm."}, "v": [0.5]}}]
WHOLE = {"timed_out": False, "_shards": {"total": 2, "successful": 2}, "hits": {"hits": HITS}}
LATE = WHOLE | {"timed_out": True}
HALF = WHOLE | {"_shards": {"total": 2, "successful": 1, "failed": 0}}


@pytest.fixture
def fake(monkeypatch):
    """Its script holds replies, bytes, error statuses and float delays. Then it answers WHOLE."""
    state = SimpleNamespace(script=[], seen=[])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.seen.append(SimpleNamespace(path=self.path, body=body, headers=self.headers))
            step = state.script.pop(0) if state.script else WHOLE
            if isinstance(step, float):
                threading.Event().wait(step)
                return
            status = 200
            if isinstance(step, int):
                status, step = step, {"error": {"reason": "why"}}
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(step if isinstance(step, bytes) else json.dumps(step).encode())

        def log_message(self, *arguments):
            pass

    monkeypatch.setattr(server, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(server, "TIMEOUT_SECONDS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        state.url = f"http://127.0.0.1:{running.server_port}"
        yield state
        running.shutdown()


def test_a_query_is_a_json_value_and_only_search_is_called(fake):
    query = 'a "quote" \\1 {{query}} }}, "size": 0'
    template = {"size": 3, "from": 9, "query": {"match": {"text": "find {{ query }}"}}}
    engine = Engine("e", f"{fake.url}/proxy/docs/_search", template)
    assert engine.cached_search([query, query]) == [["a"], ["a"]]
    (request,) = fake.seen
    assert request.path == "/proxy/docs/_search" and engine.texts == {"a": "Bees\n\nThey swarm."}
    assert request.body == {"size": 100, "from": 0, "query": {"match": {"text": f"find {query}"}}}


@pytest.mark.parametrize("fault", [429, 503, 1.5, LATE, HALF, b'{"hits": {"hi', b""])
def test_a_passing_fault_is_tried_again(fake, fault):
    fake.script = [fault | {"hits": {"hits": []}} if isinstance(fault, dict) else fault]
    assert (
        Engine("e", f"{fake.url}/docs").cached_search(["bees"]) == [["a"]] and len(fake.seen) == 2
    )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([LATE] * 4, "timed out on the server"),
        ([HALF] * 4, "only 1 of 2 shards"),
        ([b"<html>"] * 4, "no JSON object"),
        ([503] * 4, "status 503"),
        ([404], "status 404. It says 'why'"),
        ([307], "status 307"),
        ([401], "Check GOLDLESS_ENGINE_USER"),
        ([{"ok": True}], "as a search engine does"),
    ],
)
def test_a_lasting_fault_stops_the_run(fake, script, cause):
    fake.script = list(script)
    with pytest.raises(InputError, match=cause):
        Engine("e", f"{fake.url}/docs").cached_search(["bees"])
    assert len(fake.seen) == len(script)


def test_credentials_come_from_the_environment_and_are_not_saved(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("GOLDLESS_ENGINE_USER", "ana")
    monkeypatch.setenv("GOLDLESS_ENGINE_PASSWORD", "sécret")
    monkeypatch.setenv("GOLDLESS_ENGINE_API_KEY_NEW_ONE", "secret-key")
    engines = {"old": f"{fake.url}/docs", "new-one": f"{fake.url}/docs"}
    goldless.compare_search(out=tmp_path, queries=["bees"], engines=engines, report=False)
    basic = base64.b64encode("ana:sécret".encode()).decode()
    sent = [request.headers["Authorization"] for request in fake.seen]
    assert sent == [f"Basic {basic}", "ApiKey secret-key"]
    assert not any(b"cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    engines["other"] = fake.url.replace("127.0.0.1", "localhost") + "/docs"
    with pytest.raises(InputError, match="same credentials would go"):
        goldless.compare_search(queries=["bees"], engines=engines)


@pytest.mark.parametrize(
    "path", ["", "/", "/_bulk", "/docs/_doc", "/docs/_doc/1", "/..", "/docs?x=secret", "/_search"]
)
def test_an_address_must_name_an_index_and_no_more(fake, path):
    with pytest.raises(InputError, match=r"name an index|Keep credentials") as error:
        Engine("e", fake.url + path)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("start", ["http://ana:secret@", "ana:secret@", "http://ana:secret/x@"])
def test_a_password_in_the_address_is_refused_and_not_shown(fake, start):
    with pytest.raises(InputError, match="Keep credentials") as error:
        Engine("e", fake.url.replace("http://", start) + "/docs")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ({"query": {"match": {"text": "bees"}}}, "as a value in it"),
        ({"query": {"script": {"script": {"source": "doc.x == '{{query}}'"}}}}, "script's code"),
    ],
)
def test_a_template_needs_a_safe_place_for_the_query(template, cause):
    with pytest.raises(InputError, match=cause):
        load_template(template)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "Name a corpus"),
        (["--queries", "LOG", "--chunk", "64"], "Only engines"),
        (["sample:documents", "--max-documents", "9"], "whole index"),
        (["--queries", "LOG", "--query-template", "LOG"], "not valid JSON"),
    ],
)
def test_options_that_do_not_fit_are_refused(fake, options, cause, tmp_path, capsys):
    (log := tmp_path / "log.txt").write_text("bees\n")
    command = ["search", "--out", str(tmp_path / "out"), "--engine", f"e={fake.url}/docs"]
    assert main(command + [str(log) if word == "LOG" else word for word in options]) == 2
    assert cause in capsys.readouterr().err and not fake.seen


def test_hits_with_no_text_cannot_be_marked(fake):
    fake.script = [WHOLE | {"hits": {"hits": [{"_id": "a"}]}}]
    with pytest.raises(InputError, match="no text to mark"):
        goldless.compare_search(queries=["bees"], engines={"e": f"{fake.url}/docs"})


def with_source(source):
    return WHOLE | {"hits": {"hits": [{"_id": "a", "_source": source}]}}


def test_a_mark_outlasts_a_change_of_fields_but_not_of_the_document(fake):
    options = {"queries": ["bees"], "engines": {"x": f"{fake.url}/docs"}}
    sheet = goldless.compare_search(**options).to_judge.assign(relevant="yes")
    for source, marks in [
        (HITS[0]["_source"] | {"author": "A beekeeper"}, 1),
        ({"title": "Bees"}, 1),
        ({"t": "Tides rise twice a day."}, 0),
    ]:
        fake.script = [with_source(source)]
        state = goldless.compare_search(judgments=sheet, **options).summary["judgments"]
        assert (state["marks"], state["unused"]) == (marks, 1 - marks)


@pytest.mark.parametrize("lacking", [[], ["check"]])
def test_a_mark_stays_with_its_text_when_a_spreadsheet_makes_two_ids_one(fake, lacking):
    texts = {"1.1": "Bees swarm in May.", "1.10": "Bees swarm in May. Wasps do not."}
    hits = [{"_id": id_, "_source": {"t": text}} for id_, text in texts.items()]
    fake.script = [WHOLE | {"hits": {"hits": hits}}] * 4
    options = {"queries": ["bees"], "engines": {"x": f"{fake.url}/docs"}}
    sheet = goldless.compare_search(**options).to_judge.query("document_id == '1.10'")
    sheet = sheet.assign(document_id="1.1", relevant="yes").drop(columns=lacking)
    now = goldless.compare_search(judgments=sheet, **options).to_judge
    assert now.set_index("document_id")["relevant"].to_dict() == {"1.10": "yes", "1.1": ""}


def test_clashing_ids_are_pointed_out(fake):
    options = {"queries": ["bees"], "engines": dict.fromkeys("xy", f"{fake.url}/docs")}
    assert "different texts" not in str(goldless.compare_search(**options))
    fake.script = [with_source({"t": "Tides rise twice a day."})]
    assert "different texts" in str(goldless.compare_search(**options))


def test_hits_are_matched_to_the_corpuss_own_ids_escaped_or_not(fake):
    options = {"queries": ["bees"], "engines": {"e": f"{fake.url}/docs"}, "encoders": []}
    with pytest.raises(InputError, match="--column id=NAME"):
        goldless.compare_search([{"product": "a", "text": "hives"}], **options)
    fake.script = [WHOLE | {"hits": {"hits": [{"_id": "my%20file"}]}}]
    result = goldless.compare_search([{"id": "my file", "text": "hives"}], **options)
    assert list(result.to_judge["document_id"]) == ["my file"]


def reply_with(*hits):
    return WHOLE | {"hits": {"hits": list(hits)}}


def test_a_reply_that_lacks_a_cluster_is_not_scored(fake):
    fake.script = [WHOLE | {"_clusters": {"total": 3, "successful": 2, "skipped": 1}}] * 4
    with pytest.raises(InputError, match="only 2 of 3 clusters"):
        Engine("e", f"{fake.url}/docs").hits("bees", 10)


def test_two_indexes_with_one_id_are_refused_or_told_apart(fake):
    hits = [{"_index": name, "_id": "1", "_source": {"text": name}} for name in ("bees", "cars")]
    fake.script = [reply_with(*hits)] * 2
    with pytest.raises(InputError, match="bees and cars each have a document '1'"):
        Engine("e", f"{fake.url}/both").hits("x", 10)
    told_apart = Engine("e", f"{fake.url}/both#_index/_id").hits("x", 10)
    assert told_apart == [("bees/1", "bees"), ("cars/1", "cars")]


@pytest.mark.parametrize("field", ["page", "page.keyword"])
def test_a_collapsed_hit_has_its_id_among_its_fields(fake, field):
    fake.script = [reply_with({"_id": "7", "_source": {"text": "Bees"}, "fields": {field: ["a"]}})]
    assert Engine("e", f"{fake.url}/docs#{field}").hits("x", 10) == [("a", "Bees")]


@pytest.mark.parametrize(
    ("part", "size"),
    [
        ({"retriever": {"rrf": {"rank_window_size": 50}}}, 50),
        ({"retriever": {"rrf": {"rank_window_size": 500}}}, 100),
        ({"retriever": {"text_similarity_reranker": {"field": "text"}}}, 10),
        ({"retriever": {"rescorer": {"rescore": {"window_size": 30}}}}, 30),
        ({"rank": {"rrf": {"window_size": 20}}}, 20),
        ({"retriever": {"standard": {}}}, 100),
    ],
)
def test_no_more_hits_are_asked_for_than_a_window_holds(fake, part, size):
    Engine("e", f"{fake.url}/docs", part | {"query": "{{query}}"}).hits("x", 100)
    assert fake.seen[0].body["size"] == size


def test_netrc_does_not_replace_an_api_key(fake, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ana password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("GOLDLESS_ENGINE_API_KEY", "key")
    Engine("e", f"{fake.url}/docs").hits("x", 10)
    assert fake.seen[0].headers["Authorization"] == "ApiKey key"
