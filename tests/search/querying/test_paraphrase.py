import http.server
import json
import threading
import time
from email.utils import formatdate

import pytest
import transformers

from goldless import InputError
from goldless.runtime import chat
from goldless.search.querying.central import checksum
from goldless.search.querying.paraphrase import paraphraser

KEY = "made-up-key"


@pytest.fixture
def chat_server(monkeypatch):
    """A chat endpoint on loopback. Its script holds replies, error statuses and float delays."""
    script, received = [], []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append((self.path, self.headers["Authorization"], body))
            step = script.pop(0)
            if isinstance(step, float):
                return time.sleep(step)
            if callable(step):
                return step(self)
            failed = isinstance(step, int)
            self.send_response(step if failed else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            reply = {"error": KEY} if failed else {"choices": [{"message": {"content": step}}]}
            self.wfile.write(step if isinstance(step, bytes) else json.dumps(reply).encode())

    monkeypatch.setenv(chat.KEY_VARIABLE, KEY)
    monkeypatch.setattr(chat, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(chat, "TIMEOUT_SECONDS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        write = paraphraser(f"http://127.0.0.1:{running.server_port}/v1/#tiny")
        write.address = f"http://127.0.0.1:{running.server_port}"
        yield write, script, received
        running.shutdown()


def test_time_outs_rate_limits_and_empty_replies_are_tried_again(chat_server):
    write, script, received = chat_server
    script += [1.5, 429, 503, None, " Pay\nup. ", "", "", ""]
    assert write(["Rent is {due}.", "Other."], "en") == ["Pay up.", ""]
    path, authorization, body = received[0]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "tiny")
    assert "Rent is {due}." in body["messages"][0]["content"]


def answer(status, body=b"", stall=0, **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)
        threading.Event().wait(stall)

    return send


@pytest.mark.parametrize(
    "steps",
    [
        [529, "Pay up."],
        [b"", "Pay up."],
        [answer(200, b'{"cho', stall=1.5, Content_Length="99"), "Pay up."],
        [[{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Pay up."}]],
        ["<think>Rent is\nmoney.</think>\nPay up."],
        ["Rent is money.</think> Pay up."],
        ["<think>Rent is mon", "Pay up."],
    ],
)
def test_odd_replies_give_only_the_sentence(chat_server, steps):
    write, script, _ = chat_server
    script += steps
    assert write(["Rent is due."], "en") == ["Pay up."] and not script


def test_it_waits_as_long_as_it_is_asked_to_and_says_so_if_that_is_long(
    chat_server, monkeypatch, capsys
):
    write, script, _ = chat_server
    waits, date = [], formatdate(time.time() + 100, usegmt=True)
    monkeypatch.setattr("time.sleep", waits.append)
    script += [*(answer(429, Retry_After=wait) for wait in ("1.5", "60", date, "soon")), "Pay."]
    assert write(["Rent is due."], "en") == ["Pay."]
    assert waits == pytest.approx([1.5, 60, 100, 0], rel=0.1)
    assert capsys.readouterr().err.count("Trying again in") == 2


def test_a_filtered_prompt_loses_one_paraphrase_and_is_asked_again_next_time(chat_server):
    write, script, _ = chat_server
    script += [*[answer(400, b'{"error": {"code": "content_filter"}}')] * 3, "Two.", "One."]
    assert write(["First.", "Second."], "en") == ["", "Two."]
    for _ in range(2):
        assert write(["First.", "Second."], "en") == ["One.", "Two."]


def test_azures_version_stays_in_the_address(chat_server):
    write, script, received = chat_server
    script += ["Pay."]
    paraphraser(f"{write.address}/deployments/d?api-version=2024-10-21#d")(["Rent."], "en")
    assert received[0][0] == "/deployments/d/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("failure", "message"),
    [([401], "401.* Check GOLDLESS_API_KEY"), ([429] * 7, "429"), ([b"<p>"], "as a chat endpoint")],
)
def test_a_failure_keeps_what_was_written_and_never_shows_the_key(
    chat_server, cache, failure, message
):
    write, script, _ = chat_server
    script += ["One.", *failure, "Two."]
    with pytest.raises(InputError, match=message) as caught:
        write(["First.", "Second."], "pt")
    assert write(["First.", "Second."], "pt") == ["One.", "Two."]
    assert KEY not in str(caught.value)
    assert not any(KEY.encode() in path.read_bytes() for path in cache.rglob("*.parquet"))


@pytest.mark.parametrize("address", ["http://me:{key}@{host}/v1#m", "http://{host}/?key={key}#m"])
def test_credentials_in_the_address_are_refused_unseen(chat_server, address):
    write, _, received = chat_server
    host = write.address.removeprefix("http://")
    with pytest.raises(InputError, match="GOLDLESS_API_KEY") as caught:
        paraphraser(address.format(key=KEY, host=host))
    assert not received
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "layout",
    [
        'document,checksum,paraphrase,format\na,{},"Pay, now",1\n',
        '\ufeffMy title\r\n\r\nFormat; Checksum ;Paraphrase;Document\r\n1;{};"Pay,\nnow";a\r\n;;;',
    ],
)
def test_a_file_serves_only_the_sentence_that_it_was_written_for(tmp_path, layout):
    (tmp_path / "paraphrases.csv").write_bytes(layout.format(checksum("Rent is due.")).encode())
    write = paraphraser(str(tmp_path / "paraphrases.csv"))
    assert write(["Rent is late.", "Rent is due."], "en") == ["", "Pay, now"]


def test_an_unquoted_comma_is_not_read_as_a_shorter_paraphrase(tmp_path):
    (tmp_path / "paraphrases.csv").write_text(
        "document,checksum,format,paraphrase\na,c,1,Pay, now\n"
    )
    with pytest.raises(InputError, match="line 2: it has more cells"):
        paraphraser(str(tmp_path / "paraphrases.csv"))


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
