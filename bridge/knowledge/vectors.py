"""Stores the notes' embeddings on disk, and finds the passages nearest to a question.

Only the sign bits of each vector are held in memory. They pick which vectors to read and compare.
"""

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
"""Limit: The passages of notes that can be searched by meaning. The rest are searched by words
only.
"""

_CHUNK_LENGTH = 300  # Small models read little more, and a short text has one meaning.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_CANDIDATES = 80
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, signs BLOB, vector BLOB)"


class Vectors:
    """A store of embeddings, for use by one thread at a time.

    Each is keyed by the hash of its text, so after an edit only the changed text is paid for.
    """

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

    def set_passages(self, model: str, passages: Sequence[Passage]) -> list[tuple[bytes, str]]:
        """Keep only these passages' vectors, and return (key, text) for each chunk with none."""
        texts = {}
        self._passages = {}
        for passage in passages:
            for text in _chunks(passage):
                key = hashlib.sha256(f"{model}\n{text}".encode()).digest()[:16]
                texts[key] = text
                self._passages[key] = passage
        gone = self._signs.keys() - texts.keys()
        with self._database:
            self._database.executemany("DELETE FROM vectors WHERE key = ?", [[key] for key in gone])
        self._signs = {key: signs for key, signs in self._signs.items() if key not in gone}
        return [(key, text) for key, text in texts.items() if key not in self._signs]

    def add(self, keys: Sequence[bytes], vectors: Sequence[Sequence[float]]) -> bool:
        """Store the vectors, scaled to length 1.

        It returns True, for a caller that turns errors into None.
        """
        with self._database:
            for key, vector in zip(keys, vectors, strict=True):
                length = math.hypot(*vector) or 1
                packed = struct.pack(f"<{len(vector)}e", *(x / length for x in vector))
                row = (key, _sign_bits(vector).to_bytes(len(vector) // 8 + 1), packed)
                self._database.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", row)
        self._signs |= dict(zip(keys, map(_sign_bits, vectors), strict=True))
        return True

    def nearest(self, vector: Sequence[float]) -> list[Passage]:
        """Return the passages that are most similar to the vector, best first."""
        signs = _sign_bits(vector)

        def hamming_distance(key: bytes) -> int:
            return (self._signs[key] ^ signs).bit_count()

        current_keys = (key for key in self._signs if key in self._passages)
        candidates = heapq.nsmallest(_CANDIDATES, current_keys, hamming_distance)
        scores = {key: self._similarity(key, vector) for key in candidates}
        best = sorted((key for key in scores if scores[key] > 0), key=lambda key: -scores[key])
        return list(dict.fromkeys(self._passages[key] for key in best))

    def _similarity(self, key: bytes, vector: Sequence[float]) -> float:
        """Return the dot product with a stored vector, or 0 if their dimensions differ."""
        query = "SELECT vector FROM vectors WHERE key = ?"
        (packed,) = self._database.execute(query, [key]).fetchone()
        stored = struct.unpack(f"<{len(packed) // 2}e", packed)
        if len(stored) != len(vector):
            return 0
        product: float = sum(map(operator.mul, stored, vector))
        return product


def _chunks(passage: Passage) -> list[str]:
    """Cut a passage between sentences into texts to embed, each after its last two headings."""
    chunks = [""]
    for sentence in _SENTENCE_END.split(passage.text):
        if chunks[-1] and len(chunks[-1]) + len(sentence) > _CHUNK_LENGTH:
            chunks.append("")
        chunks[-1] = f"{chunks[-1]} {sentence}".strip()
    return [": ".join([*passage.headings[-2:], chunk]) for chunk in chunks if chunk]


def _sign_bits(vector: Sequence[float]) -> int:
    """Return an integer with a bit for each dimension, which is 1 where the value is positive."""
    return int("".join("1" if x > 0 else "0" for x in vector), 2)
