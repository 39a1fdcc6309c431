"""Validates the snapshots of requests to the named APIs. Run it through `run`, beside this file."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

SNAPSHOTS = Path(__file__).parents[2] / "adapters/providers/tests/it/snapshots"
# These requests go beyond OpenAI's types on purpose.
UNOFFICIAL = "quirks_of_presets"
REQUEST = re.compile(r"^POST (\S+)\n(.*?)\n\n(.*?)(?:\n\n|\Z)", re.MULTILINE | re.DOTALL)
ENDPOINTS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/embeddings": "embeddings",
    "/moderations": "moderations",
    ":generateContent": "gemini",
    ":streamGenerateContent?alt=sse": "gemini",
    ":batchEmbedContents": "gemini-embeddings",
    # Ollama's types accept anything, so the live tests check these.
    "/api/chat": "ollama",
    "/api/embed": "ollama",
}

Body = dict[str, Any]
Validator = Callable[[Body], None]


def api_of(url: str, headers: str) -> str:
    if url.endswith("/messages"):
        return "anthropic-" + str(re.findall(r"anthropic-version: (\S+)", headers)[0])
    return next(api for ending, api in ENDPOINTS.items() if url.endswith(ending))


def without_repeats(pairs: list[tuple[str, Any]]) -> Body:
    if len(dict(pairs)) != len(pairs):
        raise ValueError(f"a key is repeated among {[key for key, _ in pairs]}")
    return dict(pairs)


def assert_kept(sent: Any, kept: Any, path: str = "body") -> None:
    """pydantic drops unknown keys, and validates an iterable only as it is consumed."""
    if isinstance(sent, dict):
        for key, value in sent.items():
            if key not in kept:
                raise ValueError(f"the SDK does not know {path}.{key}")
            assert_kept(value, kept[key], f"{path}.{key}")
    elif isinstance(sent, list):
        items = list(kept) if isinstance(kept, Iterator) else kept
        for index, (item, other) in enumerate(zip(sent, items, strict=True)):
            assert_kept(item, other, f"{path}[{index}]")
    elif sent != kept or isinstance(sent, bool) != isinstance(kept, bool):
        raise ValueError(f"the SDK makes {kept!r} of {path}, which is {sent!r}")


def typed(plain: Any, streamed: Any = None) -> Validator:
    adapters = {False: TypeAdapter(plain), True: TypeAdapter(streamed or plain)}

    def validate(body: Body) -> None:
        assert_kept(body, adapters[body.get("stream", False)].validate_python(body))

    return validate


def gemini(body: Body) -> None:
    """This SDK's models refuse unknown keys themselves, but only warn of an unknown enum value."""
    import warnings

    from google.genai import types

    fields: dict[str, Any] = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "tools": list[types.Tool],
        "toolConfig": types.ToolConfig,
        "generationConfig": types.GenerationConfig,
    }
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        for key, value in body.items():
            TypeAdapter(fields[key]).validate_json(json.dumps(value))


def gemini_embeddings(body: Body) -> None:
    from google.genai import types

    if list(body) != ["requests"]:
        raise ValueError("a batch has only requests")
    for request in body["requests"]:
        types.Content.model_validate(request["content"])
        config = {key: request[key] for key in request.keys() - {"model", "content"}}
        types.EmbedContentConfig.model_validate(config)


def validator(api: str) -> Validator:
    if api.startswith("gemini"):
        return gemini if api == "gemini" else gemini_embeddings
    if api.startswith("anthropic"):
        import anthropic
        from anthropic.types import message_create_params as params

        version = anthropic.Anthropic(api_key="unused").default_headers["anthropic-version"]
        if api != f"anthropic-{version}":
            sys.exit(f"this SDK speaks {version}, so it cannot check {api}")
        return typed(params.MessageCreateParamsNonStreaming, params.MessageCreateParamsStreaming)

    from openai import types
    from openai.types.chat import completion_create_params as chat
    from openai.types.responses import response_create_params as responses

    variants = {
        "chat": [chat.CompletionCreateParamsNonStreaming, chat.CompletionCreateParamsStreaming],
        "responses": [
            responses.ResponseCreateParamsNonStreaming,
            responses.ResponseCreateParamsStreaming,
        ],
        "embeddings": [types.EmbeddingCreateParams],
        "moderations": [types.ModerationCreateParams],
    }
    return typed(*variants[api])


def complaint(validate: Validator, body: Body) -> str | None:
    try:
        validate(body)
    except (ValueError, KeyError, UserWarning) as error:
        return f"{type(error).__name__}: {error}"
    return None


def spoiled(body: Body) -> Iterator[Body]:
    """Copies with an unknown key at the top, and in each object of the first list."""
    yield {**body, "nonsense": 1}
    key, items = next(field for field in body.items() if isinstance(field[1], list))
    yield {**body, key: [{**item, "nonsense": 1} if isinstance(item, dict) else {} for item in items]}


def check(api: str, requests: list[tuple[str, Body]]) -> bool:
    validate, passed = validator(api), bool(requests)
    for name, body in requests:
        if problem := complaint(validate, body):
            print(f"{name}: {problem}\n{json.dumps(body)}")
            passed = False
        if not all(complaint(validate, copy) for copy in spoiled(body)):
            print(f"{name}: the check let a spoiled copy through")
            passed = False
    print(f"{api}: {len(requests)} requests, {'ok' if passed else 'FAILED'}")
    return passed


def main() -> int:
    found: dict[str, list[tuple[str, Body]]] = {}
    for path in sorted(SNAPSHOTS.glob("*.snap")):
        if UNOFFICIAL not in path.name:
            for url, headers, body in REQUEST.findall(path.read_text(encoding="utf-8")):
                body = json.loads(body, object_pairs_hook=without_repeats)
                found.setdefault(api_of(url, headers), []).append((path.name, body))
    results = [check(api, found.get(api, [])) for api in sys.argv[1:]]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
