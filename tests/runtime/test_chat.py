"""What the client makes of a server's errors. Every server here is a stand-in on loopback."""

import pytest
import requests

from goldless import InputError
from goldless.runtime import chat, retries

KEY = "sk-abc123456789xyz"


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(429, "You exceeded your quota", code="insufficient_quota"), "exceeded.*of credit"),
        (error(400, "The model `critic` does not exist"), "does not exist.*serves the model"),
        ((404, {"error": "model 'critic' not found"}), "not found.*serves the model"),
        ((422, {"detail": [{"msg": "Field required"}]}), "Field required"),
        (error(401, f"Bad key: {KEY}, or sk-a***9xyz, or 3456789x"), "Bad key.*GOLDLESS_API_KEY"),
    ],
)
def test_an_error_is_tried_once_and_shows_its_cause_but_no_key(
    chat_endpoint, monkeypatch, reply, words
):
    monkeypatch.setenv(chat.KEY_VARIABLE, KEY)
    address, prompts = chat_endpoint(lambda prompt: reply)
    with pytest.raises(InputError, match=words) as raised:
        chat.Endpoint(address).reply("Hello")
    assert len(prompts) == 1
    assert not any(part in str(raised.value) for part in ("sk-a", "xyz", "3456789x"))


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(400, "It was flagged", code="invalid_prompt"), "It was flagged"),
        (
            (200, {"choices": [{"message": {"content": "Yes"}, "finish_reason": "length"}]}),
            "cut",
        ),
    ],
)
def test_a_refused_prompt_or_a_cut_reply_loses_only_itself(chat_endpoint, capsys, reply, words):
    address, _ = chat_endpoint(lambda prompt: reply if prompt == "bad" else "No")
    endpoint = chat.Endpoint(address)
    assert [endpoint.reply(prompt) for prompt in ("bad", "good", "bad")] == ["", "No", ""]
    assert capsys.readouterr().err.count(words) == 1


@pytest.mark.parametrize(
    ("cause", "bundle", "remedy"),
    [
        ("certificate verify failed: CA cert does not include key usage extension", "ca", "3.12"),
        ("certificate verify failed: self-signed certificate", "", "Name your own"),
        ("certificate verify failed: self-signed certificate", "ca", "lacks the authority"),
        ("wrong version number", "ca", "http:// against"),
    ],
)
def test_a_tls_failure_gives_its_cause_and_a_remedy_that_is_new(monkeypatch, cause, bundle, remedy):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bundle)

    def send():
        raise requests.exceptions.SSLError(f"SSLError(1, '[SSL: FAILED] {cause} (_ssl.c:1020)')")

    with pytest.raises(InputError, match=f"{cause}.*{remedy}"):
        retries.with_retries(send, "The server", 0, 0)
