"""Tiny models with random weights, built here so that most tests need no download."""

import functools
import gc
import http.server
import io
import json
import os
import shutil
import threading
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from hypothesis import settings

from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.qa.reading.reader import Reader
from goldless.runtime import hardware
from goldless.runtime.forward import half_precision_route

gc.set_threshold(100_000)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
PUBLIC = os.environ.get("GOLDLESS_DATA")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GOLDLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GOLDLESS_DATA", raising=False)
    monkeypatch.setenv(hardware.BFLOAT16_VARIABLE, "0")  # the same figures on every processor
    return tmp_path / "cache"


@pytest.fixture
def public_data(monkeypatch):
    if not PUBLIC:
        pytest.skip("GOLDLESS_DATA does not name a copy of the public data")
    monkeypatch.setenv("GOLDLESS_DATA", PUBLIC)
    return Path(PUBLIC)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """Return a function that gives a model the GPU's route, and layers that are not packed."""

    def switch(model):
        monkeypatch.setattr(hardware, "can_pack", lambda: False)
        model.route = half_precision_route()
        return model

    return switch


@pytest.fixture
def faults():
    """Small model-written files, in layouts that other programs export."""
    return Path(__file__).with_name("faults")


@pytest.fixture
def press(monkeypatch, capsys):
    """Return a function that runs `goldless label` with these keys, and gives what it printed."""

    def run(folder, keys, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        capsys.readouterr()
        assert main(["label", str(folder)]) == status
        return "".join(capsys.readouterr())

    return run


class Files(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        if self.path.endswith("?gzip-encoded"):
            self.send_header("Content-Encoding", "gzip")
        super().end_headers()


@pytest.fixture
def server(tmp_path):
    """Serve a folder on loopback. Yields the folder and its address."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Return a function that saves a tiny model of a family, and returns its folder."""
    text = [path.read_text("utf-8") for path in sorted(SAMPLE.glob("*.json*"))]
    families = {
        "distilbert": (transformers.DistilBertTokenizer, {"hidden_dim": 32}),
        "bert": (transformers.BertTokenizer, {"intermediate_size": 32}),
        "roberta": (transformers.RobertaTokenizer, {"intermediate_size": 32}),
    }

    @functools.cache
    def build(family="distilbert", layers=2, head=True):
        kind, sizes = families[family]
        tokenizer = kind(model_max_length=512).train_new_from_iterator(text, 3000)
        config = transformers.AutoConfig.for_model(
            family,
            vocab_size=len(tokenizer),
            pad_token_id=tokenizer.pad_token_id,
            hidden_size=32,
            num_hidden_layers=layers,
            num_attention_heads=2,
            max_position_embeddings=520,
            **sizes,
        )
        torch.manual_seed(0)
        auto = transformers.AutoModelForQuestionAnswering if head else transformers.AutoModel
        folder = tmp_path_factory.mktemp(family)
        auto.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return build


@pytest.fixture(scope="session")
def cross_encoder(tiny, tmp_path_factory):
    """Return a function that saves a tiny cross-encoder, and returns its folder."""

    @functools.cache
    def build(labels=1):
        folder = shutil.copytree(tiny("bert", head=False), tmp_path_factory.mktemp("c") / "cross")
        config = transformers.AutoConfig.from_pretrained(
            folder, num_labels=labels, initializer_range=0.3
        )
        torch.manual_seed(0)
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
        return folder

    return build


@pytest.fixture(scope="session")
def tiny_entailment(cross_encoder, tmp_path_factory):
    folder = shutil.copytree(cross_encoder(3), tmp_path_factory.mktemp("e") / "entailment")
    config = transformers.AutoConfig.from_pretrained(folder)
    config.id2label = {0: "contradiction", 1: "ENTAILMENT", 2: "neutral"}
    config.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_chat_model(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("roberta", head=False))
    tokenizer.chat_template = "User: {{ messages[0].content }}\nAssistant:"
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=3, initializer_range=0.2, **sizes
    )
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def chat_endpoint():
    """Return a function that serves `reply(prompt)` on loopback, and gives its address and prompts.

    A reply is a text, or a status and a body.
    """
    servers = []

    def serve(reply):
        prompts = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                prompts.append(body["messages"][-1]["content"])
                result = reply(prompts[-1])
                if isinstance(result, str):
                    result = 200, {"choices": [{"message": {"content": result}}]}
                self.send_response(result[0])
                self.end_headers()
                self.wfile.write(json.dumps(result[1]).encode())

            def log_message(self, *arguments):
                pass

        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/v1#critic", prompts

    yield serve
    for running in servers:
        running.shutdown()
        running.server_close()


@pytest.fixture
def chatbot():
    """The bundled chatbot's answers, with the model-made labels under `good`."""
    return pd.read_csv(SAMPLE / "chatbot.csv", keep_default_na=False)


@pytest.fixture
def opensearch():
    if not (url := os.environ.get("GOLDLESS_TEST_OPENSEARCH")):
        pytest.skip("GOLDLESS_TEST_OPENSEARCH does not name a server; .ci/opensearch starts one")
    return url


@pytest.fixture(scope="session")
def real_reader():
    return Reader("distilbert/distilbert-base-cased-distilled-squad")


@pytest.fixture(scope="module")
def chromium():
    """One for each module: Playwright holds the event loop, which notebooks' tests need too."""
    from playwright.sync_api import sync_playwright

    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, programs), None)
    if not program:
        reason = "No chromium is on PATH. On Debian: apt-get install chromium"
        if os.environ.get("GOLDLESS_TEST_BROWSER") == "required":
            pytest.fail(reason)
        pytest.skip(reason)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()
