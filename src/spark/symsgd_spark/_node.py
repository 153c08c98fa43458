"""The Node process that does all parsing and arithmetic. `src/ts/spark` is the other end."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ._errors import Fault

T = TypeVar("T")
Json = dict[str, Any]

DIST = Path(__file__).resolve().parents[2]
PROGRAM_FILES = ("symsgd-spark.cjs", "symsgd.wasm")
MIN_NODE = 20
PIPE_BYTES = 1 << 20
# As many as Spark gives a task.
ATTEMPTS = 4


class Block(NamedTuple):
    """Whole lines, after that many others of the split that starts at that byte of the file."""

    file: str
    split: int
    line: int
    lines: int
    text: bytes


@dataclass(frozen=True)
class Setup:
    """All that a process needs before it can take part: options, and models by their roles."""

    head: Json
    parts: dict[str, bytes]
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    def plus(self, parts: dict[str, bytes] | None = None, **head: Any) -> Setup:
        return Setup({**self.head, **head}, {**self.parts, **(parts or {})})


class NodeEnded(Fault):
    """Nothing is lost with a process, so its work can be tried again."""


def _find_node() -> str:
    named = os.environ.get("SYMSGD_NODE")
    path = shutil.which(named or "node")
    if path is None:
        raise Fault(
            "UNSUPPORTED",
            f"{socket.gethostname()} has no {named or 'node on its PATH'}: install Node "
            f"{MIN_NODE} or later on the driver and on every executor, or give its path in "
            "SYMSGD_NODE (spark.executorEnv.SYMSGD_NODE for the executors)",
        )
    return path


class Node:
    def __init__(self, locate: Callable[[str], str], cores: int, program: str | None) -> None:
        self._program = program or _find_node()
        (its_input, ours_out), (ours_in, its_output) = os.pipe(), os.pipe()
        # The usual 64 kB would have the two processes take turns all the time.
        with suppress(AttributeError, OSError):
            for pipe in (ours_out, ours_in):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._output, self._input = open(ours_out, "wb"), open(ours_in, "rb")
        # Node would read these at every start, and it opens no connection.
        env = {name: text for name, text in os.environ.items() if name != "NODE_EXTRA_CA_CERTS"}
        numbers = map(str, (cores, its_input, its_output))
        try:
            self._process = subprocess.Popen(
                [self._program, *map(locate, PROGRAM_FILES), *numbers],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(its_input, its_output),
                env=env,
            )
        finally:
            os.close(its_input)
            os.close(its_output)
        self._key: str | None = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._output, self._input):
            with suppress(OSError):
                pipe.close()

    def open(self, key: str, load: Callable[[], Setup]) -> None:
        """Gives the process that setup, unless it has it from an earlier task."""
        if self._key != key:
            self._key, setup = None, load()
            self.ask("open", list(setup.parts.values()), **setup.head, parts=list(setup.parts))
            self._key = key

    def ask(self, do: str, given: Sequence[bytes] = (), **head: Any) -> tuple[Json, list[bytes]]:
        parts = [json.dumps({"do": do, **head}, allow_nan=False).encode(), *given]
        try:
            self._output.write(struct.pack(f"<{len(parts) + 1}I", len(parts), *map(len, parts)))
            self._output.writelines(parts)
            self._output.flush()
            (count,) = struct.unpack("<I", self._read(4))
            first, *rest = map(self._read, struct.unpack(f"<{count}I", self._read(4 * count)))
        except BaseException as error:
            # Half a message cannot be taken back.
            self.close()
            if isinstance(error, (OSError, EOFError)):
                raise self._ended() from None
            raise
        reply: Json = json.loads(first)
        if "error" in reply:
            raise Fault(**reply["error"])
        return reply, rest

    def ask_about(self, do: str, blocks: Sequence[Block], **head: Any) -> tuple[Json, list[bytes]]:
        places = [block[:4] for block in blocks]
        return self.ask(do, [block.text for block in blocks], blocks=places, **head)

    def _read(self, length: int) -> bytes:
        data = self._input.read(length)
        if len(data) < length:
            raise EOFError
        return data

    def _ended(self) -> Fault:
        host = socket.gethostname()
        asked = subprocess.run([self._program, "--version"], capture_output=True, text=True)
        major = asked.stdout.lstrip("v").partition(".")[0]
        if not major.isdigit() or int(major) < MIN_NODE:
            message = f"{self._program} on {host} is not Node {MIN_NODE} or later: install that"
            return Fault("UNSUPPORTED", message)
        message = f"Node ended early on {host}: if it ran out of memory, lower memoryBudget"
        return NodeEnded("ENGINE_FAILED", message)


def on_driver(setup: Callable[[], Setup], work: Callable[[Node], T]) -> T:
    """Runs `work` with a new process, and again with another if that one dies."""
    attempts = ATTEMPTS
    while True:
        current = setup()
        node = Node(lambda name: str(DIST / name), 1, os.environ.get("SYMSGD_DRIVER_NODE"))
        try:
            node.open(current.key, lambda: current)  # noqa: B023
            return work(node)
        except NodeEnded:
            attempts -= 1
            if attempts == 0:
                raise
        finally:
            node.close()
