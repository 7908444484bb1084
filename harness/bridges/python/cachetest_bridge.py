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
import contextvars
import dataclasses
import dis
import functools
import inspect
import json
import os
import queue
import re
import sys
import threading
import traceback
import types
import typing
from types import CodeType, FrameType
from typing import Any, Awaitable, Callable, Dict, Generator, Iterable, Iterator, Sequence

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
_MOST_POINTS = 1024
_MOST_LIBRARY_POINTS = 512
_ENTERS_A_WITH = ("SETUP_WITH", "BEFORE_WITH", "LOAD_SPECIAL")
_TOUCHES_SHARED_STATE = re.compile(
    "CALL(?!_INTRINSIC)|CONTAINS_OP|FOR_ITER|.*_(ATTR|SUBSCR)$|STORE_(GLOBAL|DEREF)"
)

_timeout_ms = contextvars.ContextVar("timeout_ms", default=0)
_replies = os.fdopen(os.dup(1), "wb")
_writing = threading.Lock()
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
        "pauses": concurrent or "serve was given concurrent=False",
        "counts_tasks": True,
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


def _send(message: _Message) -> None:
    line = json.dumps(message).encode() + b"\n"
    try:
        with _writing:
            _replies.write(line)
            _replies.flush()
    except OSError:
        os._exit(1)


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
        self.loop = _Loop()

    def listen(self) -> None:
        """Runs here the calls that race no other.

        A store that keeps a connection for each thread then repeats its system calls exactly,
        which lets the kit come back to one of them.
        """
        racers = _Racers(self.answer)
        for line in os.fdopen(os.dup(0), "rb"):
            if not line.endswith(b"\n"):
                break
            call = json.loads(line)
            if call["op"] == "resume":
                _resume(call["id"])
            elif call["op"] == "trap":
                _set_trap(_Watch(call))
            elif call.get("racing"):
                racers.take(call)
            else:
                _send(self.answer(call))

    def answer(self, call: _Message) -> _Message:
        watch = _Watch(call)
        _watch.set(watch)
        _timeout_ms.set(call.get("timeout_ms", 0))
        try:
            fields = self.perform(call)
        except Full:
            fields = {"result": "full"}
        except _Misfit as misfit:
            fields = {"result": "error", "error": str(misfit)}
        except Exception as error:
            fields = {"result": "error", "error": _describe(error)}
        except BaseException:
            # Such as sys.exit in a store, which would end one thread and leave its call hanging.
            traceback.print_exc()
            os._exit(1)
        watch.end()
        if watch.points:
            fields["points"] = watch.points[:_MOST_POINTS]
        return {"id": call["id"], "result": "ok", **fields}

    def run(self, function: Callable[..., object], *arguments: object) -> object:
        return self.loop.settle(_pausing_at_opcodes(function, arguments))

    def perform(self, call: _Message) -> _Message:
        op = call["op"]
        if op in _PARAMETERS:
            return self.call_store(op, call)
        if op == "hello":
            return self.greeting
        if op == "tasks":
            return {"total": len(_threads_of_the_store()) + self.loop.count_tasks()}
        if op == "close":
            store = self.stores.pop(call["handle"])
            if hasattr(store, "close"):
                self.run(store.close)
            return {}
        space = Space(call["space"], call["dir"], call["target"])
        if op == "drop" and self.drop:
            self.run(self.drop, space)
            return {}
        store = self.run(self.open_space, space)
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
        return _fields_for(op, self.run(method, *arguments))


class _Racers:
    """Threads for the calls that overlap. The latest to have finished is used first."""

    def __init__(self, answer: Callable[[_Message], _Message]) -> None:
        self.answer = answer
        self.idle: list[queue.SimpleQueue[_Message]] = []

    def take(self, call: _Message) -> None:
        if self.idle:
            inbox = self.idle.pop()
        else:
            inbox = queue.SimpleQueue()
            _OwnThread(lambda: self.serve(inbox)).start()
        inbox.put(call)

    def serve(self, inbox: queue.SimpleQueue[_Message]) -> None:
        while True:
            reply = self.answer(inbox.get())
            self.idle.append(inbox)
            _send(reply)


class _OwnThread(threading.Thread):
    """One that is the bridge's, and not the store's."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.work = work

    def run(self) -> None:
        sys.settrace(None)
        self.work()


def _threads_of_the_store() -> list[threading.Thread]:
    others = set(threading.enumerate()) - {threading.current_thread(), threading.main_thread()}
    return [thread for thread in others if not isinstance(thread, _OwnThread)]


class _Loop:
    """One event loop for an async store, started when it is first needed."""

    def __init__(self) -> None:
        self.starting = threading.Lock()
        self.loop: Any = None

    def settle(self, outcome: object) -> object:
        if not inspect.isawaitable(outcome):
            return outcome
        import asyncio  # slow to load, and most stores do without it

        def make_task(loop: Any, coroutine: Any, **options: Any) -> Any:
            return asyncio.Task(_pausing_at_awaits(coroutine, loop), loop=loop, **options)

        with self.starting:
            if not self.loop:
                self.loop = asyncio.new_event_loop()
                self.loop.set_task_factory(make_task)
                _OwnThread(self.loop.run_forever).start()

        async def wait(awaitable: Awaitable[object]) -> object:
            try:
                return await awaitable
            finally:
                _watch.get().end()  # before any task that the call has left behind runs

        return asyncio.run_coroutine_threadsafe(wait(outcome), self.loop).result()

    def count_tasks(self) -> int:
        if not self.loop:
            return 0
        timers = [timer for timer in list(self.loop._scheduled) if not timer.cancelled()]
        return len(sys.modules["asyncio"].all_tasks(self.loop)) + len(timers)


# Pausing. A point is an opcode that can touch what other threads see, or the end of an await.


class _Watch:
    """Follows one call, or the trap, from point to point, and stops where the kit has asked."""

    trap: _Watch | None = None  # for whatever runs outside a call
    by_id: dict[int, _Watch] = {}  # those that the kit is going to resume

    def __init__(self, call: _Message) -> None:
        self.id = call["id"]
        self.points: list[str] | None = [] if call.get("trace") else None
        self.wanted = call.get("point")
        self.to_go = call.get("pause", 0)
        self.library_points = 0
        self.is_over = False
        self.is_paused = False
        self.sleepers: list[Callable[[], object]] = []
        self.lock = threading.RLock()

    def is_looking(self) -> bool:
        return self.to_go > 0 or self.is_paused or self.points is not None

    def stops_at(self, point: str, frames: Iterable[FrameType]) -> bool:
        with self.lock:
            if self.points is not None:
                self.library_points += point == "library"
                if point != "library" or self.library_points <= _MOST_LIBRARY_POINTS:
                    self.points.append(point)
            if self.to_go and not self.is_over and (not self.wanted or self.wanted == point):
                self.to_go -= 1
                if not self.to_go:
                    self.is_paused = True
                    _Watch.by_id[self.id] = self
                    place = _place_of(frames)
                    _send({"id": self.id, "result": "paused", "point": point, "place": place})
            return self.is_paused

    def when_resumed(self, wake: Callable[[], object]) -> None:
        with self.lock:
            if self.is_paused:
                self.sleepers.append(wake)
            else:
                wake()

    def end(self) -> None:
        with self.lock:
            self.is_over = True

    def resume(self) -> None:
        with self.lock:
            _Watch.by_id.pop(self.id, None)
            self.to_go = 0
            self.is_paused = False
            while self.sleepers:
                self.sleepers.pop()()


_outside_any_call = _Watch({"id": 0})
_outside_any_call.end()
_watch = contextvars.ContextVar("watch", default=_outside_any_call)


def _current_watch() -> _Watch | None:
    watch = _watch.get()
    return _Watch.trap if watch.is_over else watch if watch.is_looking() else None


def _set_trap(trap: _Watch | None) -> None:
    former, _Watch.trap = _Watch.trap, trap
    running = sys._current_frames()
    for thread in _threads_of_the_store() if trap else ():
        for frame in _callers(running.get(thread.ident or 0)):
            _trace_opcodes(frame)
    if former:
        former.resume()


def _resume(call_id: int) -> None:
    if _Watch.trap and _Watch.trap.id == call_id:
        _set_trap(None)
    elif call_id in _Watch.by_id:
        _Watch.by_id[call_id].resume()


def _is_library(code: CodeType) -> bool:
    file = code.co_filename
    return file.startswith(("<", os.path.dirname(os.__file__))) or "-packages/" in file


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _awaiters(coroutine: object) -> Iterator[FrameType]:
    frame = getattr(coroutine, "cr_frame", None)
    if frame:
        yield from _awaiters(getattr(coroutine, "cr_await"))
        yield frame


def _place_of(frames: Iterable[FrameType]) -> str:
    """The innermost line of the store's own, and the line of a library that it has come to."""

    def line(frame: FrameType) -> str:
        code = frame.f_code
        return f"{os.path.basename(code.co_filename)}:{frame.f_lineno} in {code.co_name}"

    inward = [frame for frame in frames if frame.f_code.co_filename != __file__]
    own = next((frame for frame in inward if not _is_library(frame.f_code)), None)
    if own and own is not inward[0]:
        return f"{line(own)}, inside {line(inward[0])}"
    return line(inward[0]) if inward else ""


@functools.lru_cache(maxsize=None)
def _points_in(code: CodeType) -> dict[int, str]:
    """Their names, by offset."""
    plain = "library" if _is_library(code) else "opcode"
    points = {}
    for step in dis.get_instructions(code) if code.co_filename != __file__ else ():
        if step.opname in _ENTERS_A_WITH or step.argval == "acquire":
            points[step.offset] = "lock"
        elif _TOUCHES_SHARED_STATE.match(step.opname) and "NULL" not in step.argrepr:
            points[step.offset] = plain
    return points


def _trace_opcodes(frame: FrameType) -> None:
    frame.f_trace = _on_opcode
    frame.f_trace_lines = False
    frame.f_trace_opcodes = True


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    if not _current_watch():
        return None
    _trace_opcodes(frame)
    return _on_opcode


def _on_opcode(frame: FrameType, event: str, argument: object) -> Any:
    watch = _current_watch()
    point = watch and event == "opcode" and _points_in(frame.f_code).get(frame.f_lasti)
    # A sweeper's few points of its own would be lost among those of its wait.
    if watch is _Watch.trap and point == "library":
        return _on_opcode
    while point and watch and watch.stops_at(point, _callers(frame)):
        resumed = threading.Event()
        watch.when_resumed(resumed.set)
        resumed.wait()
        watch = _current_watch()
    return _on_opcode


def _pausing_at_opcodes(method: Callable[..., object], arguments: Sequence[object]) -> object:
    if not _current_watch():
        return method(*arguments)
    sys.settrace(_on_call)
    try:
        return method(*arguments)
    finally:
        sys.settrace(None)


async def _pausing_at_awaits(coroutine: Any, loop: Any) -> object:
    """Runs the coroutine as its task would, but may let others go first when it is due to go on."""

    def pause() -> Iterator[object]:
        while (watch := _current_watch()) and watch.stops_at("await", _awaiters(coroutine)):
            resumed = loop.create_future()
            wake = functools.partial(loop.call_soon_threadsafe, _fulfil, resumed)
            watch.when_resumed(wake)
            yield from resumed

    @types.coroutine
    def drive() -> Generator[object, object, object]:
        advance = coroutine.send
        argument: object = None
        while True:
            try:
                yield from pause()
            except BaseException as cancellation:
                advance, argument = coroutine.throw, cancellation
            try:
                awaited = advance(argument)
            except StopIteration as end:
                return end.value
            try:
                advance, argument = coroutine.send, (yield awaited)
            except BaseException as error:
                advance, argument = coroutine.throw, error

    return await drive()


def _fulfil(future: Any) -> None:
    if not future.cancelled():
        future.set_result(None)


if os.environ.get("CACHETEST_PAUSES"):
    sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none until some frame has asked
    threading.settrace(_on_call)
