"""Lets `cachetest run --exec` test a store written in Python.

A store is any object with these methods, plain or async. Those after delete_if are optional, and
a lock may have only add, delete_if and extend. Keys and values are bytes, and times are Unix
milliseconds.

    get(key, now) -> bytes | None
    set(key, value, expires)
    add(key, value, expires, now) -> bool
    delete(key)
    delete_if(key, value) -> bool
    extend(key, value, expires, now) -> bool
    touch(key, expires, now) -> bool
    increment(key, by, expires, now) -> int
    clear()
    prune(now)
    close()

Import this module first: from then on, standard output goes to standard error.
"""

from __future__ import annotations

import base64
import collections
import contextvars
import dataclasses
import inspect
import json
import os
import queue
import random
import sys
import threading
import traceback
import typing
from types import FrameType
from typing import Any, Awaitable, Callable, Dict, Sequence

__all__ = ["Full", "Space", "Traits", "serve", "timeout"]

_Message = Dict[str, Any]

_PARAMETERS = {
    "get": ("key", "now"),
    "set": ("key", "value", "expires"),
    "add": ("key", "value", "expires", "now"),
    "delete": ("key",),
    "delete_if": ("key", "value"),
    "extend": ("key", "value", "expires", "now"),
    "touch": ("key", "expires", "now"),
    "increment": ("key", "by", "expires", "now"),
    "clear": (),
    "prune": ("now",),
}
_FIVE = ("get", "set", "add", "delete", "delete_if")
_THREADS = 16
_PAUSE_SECONDS = 0.001

_timeout_ms = contextvars.ContextVar("timeout_ms", default=0)
_replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.stdout = sys.stderr


class Full(Exception):
    """What set, add and increment raise when there is no room for another key."""


class _Misfit(Exception):
    """The store does not have the shape that the bridge calls for."""


@dataclasses.dataclass(frozen=True)
class Space:
    """Which data to open."""

    name: str  # a space not used before is empty
    dir: str  # a folder for its files, the same at each open
    target: str | None  # the text of --target


@dataclasses.dataclass(frozen=True)
class Traits:
    """What a store claims. Each claim is checked."""

    shared: bool = False  # handles on a space see the same rows, from any process
    durable: bool = False  # a write outlives the process
    evicts: bool = False  # past its capacity it may drop live rows
    own_clock: bool = False  # it ignores now
    clock_grain_ms: int = 0  # with own_clock: how long a row may outlive its time
    max_value_size: int = 0  # 0 stands for 1 MiB
    capacity: int = 0  # live rows it is sure to hold; 0 for no bound
    synced: bool = False  # with durable: a write outlives a power cut
    forever: bool = False  # expires may be None, for a row that never expires
    text_keys: bool = False  # a key is a name: a str of 1 to 200 bytes in UTF-8


def timeout() -> float | None:
    """The seconds that the running call may wait on anything outside the store, if limited."""
    return _timeout_ms.get() / 1000 or None


def serve(
    open_space: Callable[[Space], object],
    traits: Traits = Traits(),
    *,
    name: str | None = None,
    methods: Sequence[str] | None = None,
    drop: Callable[[Space], object] | None = None,
    concurrent: bool = True,
) -> None:
    """Answers the kit's calls until it hangs up.

    open_space is the store's class, or a function that returns a store. The methods tested are
    those of the class, or of the function's annotated return type, or else the five.
    drop removes a space that nobody has open. Unless concurrent, calls come one at a time, all
    on this thread, and no race inside the process is tried.
    """
    kind = _class_returned_by(open_space)
    if methods is None:
        methods = [op for op in _PARAMETERS if _offers(kind, op)] if kind else _FIVE
    greeting = {
        "protocol": 1,
        "name": name or (kind.__name__ if kind else os.path.basename(sys.argv[0])),
        "methods": [*methods, "drop"] if drop else list(methods),
        "concurrent": concurrent,
    }
    _Bridge(open_space, drop, traits, greeting).listen()
    # A thread that the store left running would keep the process alive.
    last_resort = threading.Timer(1, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()


def _class_returned_by(function: Callable[[Space], object]) -> type | None:
    try:
        kind = function if inspect.isclass(function) else typing.get_type_hints(function)["return"]
    except (KeyError, NameError, TypeError):
        return None
    is_store = inspect.isclass(kind) and (hasattr(kind, "get") or hasattr(kind, "add"))
    return kind if is_store else None


def _offers(kind: type, op: str) -> bool:
    """A store may have a touch or an extend of its own, which takes other arguments.

    Nor did it choose the clear that it inherits from dict.
    """
    method = getattr(kind, op, None)
    if op in _FIVE or method is None:
        return method is not None
    if not inspect.isfunction(method):
        return not issubclass(getattr(method, "__objclass__", object), dict)
    try:
        is_static = isinstance(inspect.getattr_static(kind, op), staticmethod)
        inspect.signature(method).bind(*([] if is_static else [kind]), *_PARAMETERS[op])
    except TypeError:
        print(f"cachetest: {op} is left out, as it is not {op}({', '.join(_PARAMETERS[op])})")
        return False
    return True


def _fields_for(op: str, outcome: object) -> _Message:
    if op == "get":
        if isinstance(outcome, (bytes, bytearray, memoryview)):
            return {"value": base64.b64encode(outcome).decode()}
        if outcome is None:
            return {"result": "no"}
        wanted = "bytes or None"
    elif op == "increment":
        if isinstance(outcome, int) and not isinstance(outcome, bool):
            return {"total": outcome}
        wanted = "an int"
    elif op in ("add", "delete_if", "extend", "touch"):
        if outcome in (True, False):
            return {} if outcome else {"result": "no"}
        wanted = "True or False"
    else:
        return {}
    raise _Misfit(f"{op} returned {ascii(outcome)[:40]}, and must return {wanted}")


def _describe(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = f"{type(error).__name__}: {error} ({os.path.basename(place.filename)}:{place.lineno})"
    return text.encode(errors="replace").decode()


class _Bridge:
    def __init__(
        self,
        open_space: Callable[[Space], object],
        drop: Callable[[Space], object] | None,
        traits: Traits,
        greeting: _Message,
    ) -> None:
        self.open_space = open_space
        self.drop = drop
        self.traits = traits
        self.greeting = greeting
        self.stores: dict[int, Any] = {}
        self.writing = threading.Lock()
        self.chance = random.Random()
        self.racetrack = _Racetrack(self.chance)
        self.loop = _Loop(self.chance)

    def listen(self) -> None:
        """Runs here the calls that race no other.

        A store that keeps a connection for each thread then repeats its system calls exactly,
        which lets the kit come back to one of them.
        """
        racing: queue.SimpleQueue[_Message] = queue.SimpleQueue()

        def race() -> None:
            while True:
                self.reply_to(racing.get())

        racers = 0
        for line in os.fdopen(os.dup(0), "rb"):
            if not line.endswith(b"\n"):
                break
            call = json.loads(line)
            if not call.get("racing"):
                self.reply_to(call)
                continue
            if racers < _THREADS:
                racers += 1
                threading.Thread(target=race, daemon=True).start()
            racing.put(call)

    def reply_to(self, call: _Message) -> None:
        try:
            reply = json.dumps(self.answer(call)).encode() + b"\n"
            with self.writing:
                _replies.write(reply)
                _replies.flush()
        except BaseException:
            # Such as sys.exit in a store, which would end one thread and leave its call hanging.
            traceback.print_exc()
            os._exit(1)

    def answer(self, call: _Message) -> _Message:
        _timeout_ms.set(call.get("timeout_ms", 0))
        try:
            return {"id": call["id"], "result": "ok", **self.perform(call)}
        except Full:
            return {"id": call["id"], "result": "full"}
        except _Misfit as misfit:
            return {"id": call["id"], "result": "error", "error": str(misfit)}
        except Exception as error:
            return {"id": call["id"], "result": "error", "error": _describe(error)}

    def perform(self, call: _Message) -> _Message:
        op = call["op"]
        if op in _PARAMETERS:
            return self.call_store(op, call)
        if op == "hello":
            self.chance.seed(call.get("seed"))
            return self.greeting
        if op == "close":
            store = self.stores.pop(call["handle"])
            if hasattr(store, "close"):
                self.loop.settle(store.close())
            return {}
        space = Space(call["space"], call["dir"], call["target"])
        if op == "drop" and self.drop:
            self.loop.settle(self.drop(space))
            return {}
        store = self.loop.settle(self.open_space(space))
        for method in self.greeting["methods"]:
            if method != "drop" and not hasattr(store, method):
                raise _Misfit(f"the store has no {method}; give serve the methods that it has")
        self.stores[call["handle"]] = store
        return {"traits": dataclasses.asdict(self.traits)}

    def call_store(self, op: str, call: _Message) -> _Message:
        call["key"] = call.get("name") or bytes.fromhex(call.get("key", ""))
        call["value"] = base64.b64decode(call.get("value", ""))
        method = getattr(self.stores[call["handle"]], op)
        arguments = [call.get(name) for name in _PARAMETERS[op]]
        if call.get("racing"):
            outcome = self.loop.settle(self.racetrack.run(op, method, arguments), racing=True)
        else:
            outcome = self.loop.settle(method(*arguments))
        return _fields_for(op, outcome)


class _Racetrack:
    """Pauses a racing call at a random line, until a rival has finished.

    Left alone, the interpreter would run most calls whole, and hide the races between them.
    """

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.finished = threading.Condition()
        self.lengths: dict[str, int] = collections.defaultdict(int)  # in lines, lately, by op

    def run(self, op: str, method: Callable[..., object], arguments: Sequence[object]) -> object:
        pause_at = self.chance.randint(1, self.lengths[op] + 1)
        lines = 0

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal lines
            if event == "line":
                lines += 1
                if lines == pause_at:
                    with self.finished:
                        self.finished.wait(_PAUSE_SECONDS)
            return trace

        debugger = sys.gettrace()
        sys.settrace(trace)
        try:
            return method(*arguments)
        finally:
            sys.settrace(debugger)
            self.lengths[op] = max(lines, self.lengths[op] * 7 // 8)
            with self.finished:
                self.finished.notify_all()


class _Loop:
    """One event loop for an async store, started when it is first needed."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.starting = threading.Lock()
        self.loop: Any = None
        self.racers = 0

    def settle(self, outcome: object, racing: bool = False) -> object:
        if not inspect.isawaitable(outcome):
            return outcome
        import asyncio  # slow to load, and most stores do without it

        with self.starting:
            if not self.loop:
                self.loop = asyncio.new_event_loop()
                threading.Thread(target=self.loop.run_forever, daemon=True).start()

        async def wait(awaitable: Awaitable[object]) -> object:
            if racing:  # go with a rival, a few awaits apart
                self.racers += 1
                deadline = self.loop.time() + _PAUSE_SECONDS
                while self.racers < 2 and self.loop.time() < deadline:
                    await asyncio.sleep(0)
                for _ in range(self.chance.randint(1, 4)):
                    await asyncio.sleep(0)
                self.racers -= 1
            return await awaitable

        return asyncio.run_coroutine_threadsafe(wait(outcome), self.loop).result()
