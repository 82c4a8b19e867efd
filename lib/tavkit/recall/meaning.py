"""Vectors: kept as a signed byte for each number, and compared by their cosine."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def packed(vector: Any) -> bytes:
    numbers = np.asarray(vector, np.float64)
    return bytes(np.round(numbers * (127 / (np.abs(numbers).max() or 1))).astype(np.int8).data)


class Closeness:
    """The cosine of a query with every item that has a vector. It is the ranker's `Meaning`."""

    def __init__(self, query: bytes, blocks: Iterable[tuple[list[int], bytes]], size: int) -> None:
        [asked] = _unit_rows(query, len(query))
        self.cosines = np.full(size, np.nan, np.float32)
        for positions, data in blocks:
            self.cosines[positions] = _unit_rows(data, len(query)) @ asked

    def nearest(self, within: int, count: int) -> list[int]:
        size = len(self.cosines)
        flags = np.frombuffer(within.to_bytes(size // 8 + 1, "little"), np.uint8)
        allowed = np.unpackbits(flags, count=size, bitorder="little").astype(bool)
        [positions] = np.nonzero(allowed & (self.cosines > 0))
        order = np.argsort(self.cosines[positions], kind="stable")[::-1]
        return list(map(int, positions[order[:count]]))

    def cosine(self, position: int) -> float | None:
        return None if np.isnan(value := self.cosines[position]) else float(value)


def _unit_rows(data: bytes, width: int) -> Any:
    rows = np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
