"""The files that chat APIs and evaluation tools write, as flat records of a question and answer.

A flat record has the system's answer under `response`. It may also have `id`, `question`,
`context` and `system`, and keeps any other field of the original.
"""

from collections.abc import Iterator
from typing import Any

from goldless.errors import InputError
from goldless.qa.data.golds import parse_cell
from goldless.runtime.chat import content_as_text, message_text

_PASSAGE_KEYS = ("page_content", "text", "content")  # LangChain's, LlamaIndex's and Haystack's


def flatten(place: str, record: Any) -> Iterator[tuple[str, Any]]:
    """Yield the flat records within `record`, each with its place. Any other passes as it is."""
    if not isinstance(record, dict):
        yield place, record
    elif isinstance(record.get("results"), dict) and "results" in record["results"]:
        for number, result in enumerate(_listed(record["results"]["results"], place), start=1):
            yield from flatten(f"{place}, result {number}", result)
    elif isinstance(record.get("vars"), dict):
        response = record.get("response")
        if isinstance(response, dict) and "output" in response:  # or else the request failed
            yield place, _promptfoo_result(record)
    elif "custom_id" in record and "response" in record and "error" in record:
        if (text := _batch_reply(record, place)) is not None:
            yield place, {"id": record["custom_id"], "response": text}
    elif isinstance(parse_cell(record.get("messages")), list):
        yield place, _conversation(record, place)
    elif record.get("retrieval_context", "") is None and "context" in record:  # DeepEval's "unset"
        yield place, {key: value for key, value in record.items() if key != "retrieval_context"}
    else:
        yield place, record


def join_passages(context: Any) -> Any:
    """A list of retrieved passages becomes one context, with a blank line between them."""
    passages = parse_cell(context)
    if not isinstance(passages, list | tuple):
        return context
    texts = [_passage_text(passage) for passage in passages]
    if all(isinstance(text, str) for text in texts):
        return "\n\n".join(texts)
    return context


def _passage_text(passage: Any) -> Any:
    if isinstance(passage, dict):
        return next((passage[key] for key in _PASSAGE_KEYS if key in passage), None)
    return passage


def _listed(value: Any, place: str) -> list[dict[str, Any]]:
    if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise InputError(f"{place}: a list of objects was expected here.")
    return value


def _promptfoo_result(result: dict[str, Any]) -> dict[str, Any]:
    """Its own id is made anew in each run, so only one among its variables counts."""
    verdicts = {key: result[key] for key in ("score", "success") if key in result}
    flat = verdicts | result["vars"] | {"response": result["response"]["output"]}
    provider = result.get("provider")
    if isinstance(provider, dict):
        flat["system"] = str(provider.get("label") or provider.get("id"))
        if result.get("promptIdx"):  # which counts each pair of a provider and a prompt
            flat["system"] += f" {result['promptIdx']}"
    return flat


def _batch_reply(line: dict[str, Any], place: str) -> str | None:
    """The text in a line of OpenAI's Batch API, or None if that request failed."""
    try:
        if line["error"] or line["response"]["status_code"] != 200:
            return None
        body = line["response"]["body"]
        if "choices" in body:
            return message_text(body)
        messages = [part for part in body["output"] if part["type"] == "message"]  # Responses API
        return "".join(content_as_text(message["content"]) for message in messages)
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{place}: this line of a batch holds no chat model's reply.") from None


def _conversation(record: dict[str, Any], place: str) -> dict[str, Any]:
    """The answer is the assistant's last turn, and the question the user's last before it.

    What tools returned between the two is the context. A field of the record's own wins.
    """
    flat: dict[str, Any] = {}
    answered = None
    try:
        for message in _listed(parse_cell(record["messages"]), place):
            role, text = message["role"], content_as_text(message.get("content"))
            if role == "user":
                flat = {"question": text, "response": ""}
            elif role == "assistant":
                flat["response"] = text
                answered = flat
            elif role == "tool":
                flat["passages"] = [*flat.get("passages", []), text]
    except (LookupError, TypeError):
        raise InputError(f"{place}: each message needs a role, and text as its content.") from None
    return (answered or flat) | {key: value for key, value in record.items() if key != "messages"}
