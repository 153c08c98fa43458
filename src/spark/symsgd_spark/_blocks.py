"""Cutting a partition's lines into blocks, and gathering blocks into chunks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ._node import Block

# Small enough that a sample of blocks comes from all over the rows.
BLOCK_BYTES = 1 << 15
# A quote that is still open after this much is taken to be plain text.
MAX_QUOTED_BYTES = 1 << 20
QUOTE = ord('"')


def _block(place: bytes, line: int, lines: list[bytes]) -> Block:
    file, split, _ = place.decode().split("\n")
    return Block(file, int(split), line, len(lines), b"\n".join([*lines, b""]))


def blocks_of(rows: Iterable[bytes], may_quote: bool) -> Iterator[Block]:
    """Each row is a file, a split and a line, with line feeds between. A block does not end inside
    a quoted field."""
    place, first, size, quotes = b"\n", 0, 0, 0
    lines: list[bytes] = []
    for row in rows:
        if not row.startswith(place):
            if lines:
                yield _block(place, first, lines)
            place, first, size, quotes, lines = row[: row.rindex(b"\n") + 1], 0, 0, 0, []
        line = row[len(place) :]
        lines.append(line)
        size += len(line) + 1
        if may_quote and QUOTE in line:
            quotes += line.count(QUOTE)
        if size >= BLOCK_BYTES and (quotes % 2 == 0 or size >= MAX_QUOTED_BYTES):
            yield _block(place, first, lines)
            first, size, quotes, lines = first + len(lines), 0, 0, []
    if lines:
        yield _block(place, first, lines)


def chunks_of(blocks: Iterable[Block], max_bytes: int) -> Iterator[list[Block]]:
    chunk: list[Block] = []
    size = 0
    for block in blocks:
        if chunk and size + len(block.text) > max_bytes:
            yield chunk
            chunk, size = [], 0
        chunk.append(block)
        size += len(block.text)
    if chunk:
        yield chunk
