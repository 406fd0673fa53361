import http.server
import json
import threading
import time

import pytest
import transformers

from goldless import InputError
from goldless.search.querying import endpoint
from goldless.search.querying.central import checksum
from goldless.search.querying.paraphrase import paraphraser

KEY = "made-up-key"


@pytest.fixture
def chat(monkeypatch):
    """A chat endpoint on loopback. Its script holds replies, error statuses and float delays."""
    script, received = [], []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append((self.path, self.headers["Authorization"], body))
            step = script.pop(0)
            if isinstance(step, float):
                return time.sleep(step)
            failed = isinstance(step, int)
            self.send_response(step if failed else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            reply = {"error": KEY} if failed else {"choices": [{"message": {"content": step}}]}
            self.wfile.write(step if isinstance(step, bytes) else json.dumps(reply).encode())

    monkeypatch.setenv(endpoint.KEY_VARIABLE, KEY)
    monkeypatch.setattr(endpoint, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield paraphraser(f"http://127.0.0.1:{running.server_port}/v1/#tiny"), script, received
        running.shutdown()


def test_time_outs_rate_limits_and_empty_replies_are_tried_again(chat):
    write, script, received = chat
    script += [1.5, 429, 503, None, " Pay\nup. ", "", "", ""]
    assert write(["Rent is {due}.", "Other."], "en") == ["Pay up.", ""]
    path, authorization, body = received[0]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "tiny")
    assert "Rent is {due}." in body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("failure", "message"),
    [([401], "401. Check GOLDLESS_API_KEY"), ([429] * 7, "429"), ([b"<p>"], "as a chat endpoint")],
)
def test_a_failure_keeps_what_was_written_and_never_shows_the_key(chat, cache, failure, message):
    write, script, _ = chat
    script += ["One.", *failure, "Two."]
    with pytest.raises(InputError, match=message) as caught:
        write(["First.", "Second."], "pt")
    assert write(["First.", "Second."], "pt") == ["One.", "Two."]
    assert KEY not in str(caught.value)
    assert not any(KEY.encode() in path.read_bytes() for path in cache.rglob("*.parquet"))


@pytest.mark.parametrize("address", ["http://me:{}@127.0.0.1/v1#m", "http://127.0.0.1/?key={}#m"])
def test_credentials_in_the_address_are_refused_unseen(address):
    with pytest.raises(InputError, match="GOLDLESS_API_KEY") as caught:
        paraphraser(address.format(KEY))
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "layout",
    [
        'document,checksum,paraphrase,format\na,{},"Pay, now",1\n',
        '\ufeffMy title\r\n\r\nFormat; Checksum ;Paraphrase;Document\r\n1;{};"Pay,\nnow";a\r\n;;;',
    ],
)
def test_a_file_serves_only_the_sentence_that_it_was_written_for(tmp_path, layout):
    (tmp_path / "own.csv").write_bytes(layout.format(checksum("Rent is due.")).encode())
    write = paraphraser(str(tmp_path / "own.csv"))
    assert write(["Rent is late.", "Rent is due."], "en") == ["", "Pay, now"]


def test_an_unquoted_comma_is_not_read_as_a_shorter_paraphrase(tmp_path):
    (tmp_path / "own.csv").write_text("document,checksum,format,paraphrase\na,c,1,Pay, now\n")
    with pytest.raises(InputError, match="line 2: it has more cells"):
        paraphraser(str(tmp_path / "own.csv"))


def test_flan_t5_answers_about_the_sentence():
    (reply,) = paraphraser("google/flan-t5-small")(["The tenant failed to pay the rent."], "en")
    assert "rent" in reply and "child" not in reply


def test_a_chat_models_reply_leaves_out_the_prompt(tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("roberta"))
    tokenizer.chat_template = "{{ messages[0].content }}"
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 1, "bos_token_id": 0, "eos_token_id": None}
    transformers.set_seed(0)
    config = transformers.GPT2Config(vocab_size=len(tokenizer), **sizes)
    for part in (tokenizer, transformers.GPT2LMHeadModel(config)):
        part.save_pretrained(tmp_path / "chat")
    (reply,) = paraphraser(str(tmp_path / "chat"))(["Rent is due."], "en")
    assert reply and "Rent is due" not in reply
