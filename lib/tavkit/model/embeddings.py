"""Vectors from an OpenAI-compatible server: one for each text, in order and of one length."""

from collections.abc import Sequence
from typing import Any

from tavkit.model.endpoint import Endpoint
from tavkit.model.errors import ModelError


def embed(
    endpoint: Endpoint, model: str, texts: Sequence[str], deadline: float | None
) -> list[list[float]]:
    body = {"model": model, "input": list(texts), "encoding_format": "float"}
    with endpoint.discreet(model):
        vectors = _vectors(list(endpoint.post("/embeddings", body, deadline)))
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
            raise ModelError("SERVER", "the answer does not hold one vector for each text")
        return vectors


def _vectors(documents: list[Any]) -> list[list[float]]:
    try:
        rows = sorted(documents[0]["data"], key=lambda row: row.get("index") or 0)
        return [[number + 0.0 for number in row["embedding"]] for row in rows]
    except (LookupError, TypeError, AttributeError):
        return []
