"""The notes' embeddings, on disk. Only their signs are held in memory, to pick which to read."""

import hashlib
import heapq
import math
import operator
import re
import sqlite3
import struct
from collections.abc import Sequence
from pathlib import Path

from bridge.knowledge.passages import Passage

MAX_EMBEDDED_PASSAGES = 5000

_CHUNK_LENGTH = 300  # Small models read little more, and a short text has one meaning.
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_COMPARED = 80
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, signs BLOB, vector BLOB)"


class Vectors:
    """For one thread at a time. A text is kept by its hash, so an edit pays only for itself."""

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, check_same_thread=False)
        self._passages: dict[bytes, Passage] = {}
        try:
            self._database.execute(_SCHEMA)
            rows = self._database.execute("SELECT key, signs FROM vectors")
            self._signs = {key: int.from_bytes(signs) for key, signs in rows}
        except sqlite3.Error:
            self.close()
            raise

    @property
    def is_empty(self) -> bool:
        return not self._signs

    def close(self) -> None:
        self._database.close()

    def follow(self, model: str, passages: Sequence[Passage]) -> list[tuple[bytes, str]]:
        """Forget all but these passages, and return the texts that have no vector yet, by key."""
        texts, self._passages = {}, {}
        for passage in passages:
            for text in _chunks(passage):
                key = hashlib.sha256(f"{model}\n{text}".encode()).digest()[:16]
                texts[key], self._passages[key] = text, passage
        gone = self._signs.keys() - texts.keys()
        with self._database:
            self._database.executemany("DELETE FROM vectors WHERE key = ?", [[key] for key in gone])
        self._signs = {key: signs for key, signs in self._signs.items() if key not in gone}
        return [(key, text) for key, text in texts.items() if key not in self._signs]

    def add(self, keys: Sequence[bytes], vectors: Sequence[Sequence[float]]) -> bool:
        with self._database:
            for key, vector in zip(keys, vectors, strict=True):
                length, signs = math.hypot(*vector) or 1, _signs(vector)
                packed = struct.pack(f"<{len(vector)}e", *(x / length for x in vector))
                row = (key, signs.to_bytes(len(vector) // 8 + 1), packed)
                self._database.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", row)
        self._signs |= dict(zip(keys, map(_signs, vectors), strict=True))
        return True

    def nearest(self, vector: Sequence[float]) -> list[Passage]:
        signs, scores = _signs(vector), {}
        known = (key for key in self._signs if key in self._passages)
        for key in heapq.nsmallest(
            _COMPARED, known, lambda k: (self._signs[k] ^ signs).bit_count()
        ):
            query = "SELECT vector FROM vectors WHERE key = ?"
            (packed,) = self._database.execute(query, [key]).fetchone()
            own = struct.unpack(f"<{len(packed) // 2}e", packed)
            scores[key] = sum(map(operator.mul, own, vector)) if len(own) == len(vector) else 0
        best = sorted((key for key in scores if scores[key] > 0), key=lambda key: -scores[key])
        return list(dict.fromkeys(self._passages[key] for key in best))


def _chunks(passage: Passage) -> list[str]:
    chunks = [""]
    for sentence in _SENTENCE.split(passage.text):
        if chunks[-1] and len(chunks[-1]) + len(sentence) > _CHUNK_LENGTH:
            chunks.append("")
        chunks[-1] = f"{chunks[-1]} {sentence}".strip()
    return [": ".join([*passage.headings[-2:], chunk]) for chunk in chunks if chunk]


def _signs(vector: Sequence[float]) -> int:
    return int("".join("01"[x > 0] for x in vector), 2)
