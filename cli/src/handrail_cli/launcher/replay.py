"""Decides which of a host's messages are answered from the cache, and checks those answers later.

No answer is made up here, except the error that says why the server could not be started.
"""

import json
import os
import queue
import threading
from typing import Any, NamedTuple

from handrail_cli.launcher.cache import INSTALLER, Answer, AnswerCache
from handrail_cli.launcher.identity import digest
from handrail_cli.relay import STDOUT, write_all

Message = dict[str, Any]

_HANDSHAKES = ("initialize", "server/discover")
_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
_REPLAYED = (*_HANDSHAKES, *_LISTS, "ping", "logging/setLevel")
# Since revision 2026-07-28, each request carries these in `_meta` in place of a handshake.
_CLIENT_FIELDS = {
    "protocolVersion": "io.modelcontextprotocol/protocolVersion",
    "clientInfo": "io.modelcontextprotocol/clientInfo",
    "capabilities": "io.modelcontextprotocol/clientCapabilities",
}
_METHOD_NOT_FOUND = -32601
_INTERNAL_ERROR = -32603


class Outgoing(NamedTuple):
    """A line for the server. Nothing more may be sent until `answered` is set, if there is one."""

    line: bytes
    answered: threading.Event | None = None


class _Question(NamedTuple):
    """A request whose answer can be recorded."""

    method: str
    client: str
    key: str
    replayed: Answer | None = None
    answered: threading.Event | None = None


class Replayer:
    """Sees each line between a host and its server. Any thread may call it."""

    def __init__(self, cache: AnswerCache, *, replays: bool, has_fixed_resources: bool) -> None:
        self.for_server: queue.SimpleQueue[Outgoing | None] = queue.SimpleQueue()
        """What the server is to be sent once it runs. None is the end of the input."""
        self.wanted = threading.Event()
        """Set when the server is needed, or the host has left."""
        self.host_has_left = False
        self.has_served = False
        """Whether the server has answered a request that was more than a handshake or a list."""

        self._cache = cache
        self._replays = replays
        self._has_fixed_resources = has_fixed_resources
        self._lock = threading.RLock()
        self._handshake: Message = {}
        self._catch_up: list[tuple[Message, _Question | None]] = []
        self._questions: dict[str, _Question] = {}  # by request id, until the server answers
        self._unanswered: dict[str, Message] = {}  # the same for what the host is waiting on
        self._is_running = False
        self._records = True

    @property
    def has_replayed(self) -> bool:
        """Whether the host has had an answer from the cache."""
        return any(question for _, question in self._catch_up)

    @property
    def host_is_waiting(self) -> bool:
        """Whether the host has made a request that only the server can answer."""
        return bool(self._unanswered)

    def from_host(self, line: bytes) -> None:
        """Answer a line from the cache, or pass it on."""
        if self.has_served:
            self.for_server.put(Outgoing(line))
            return
        message = _parse(line)
        with self._lock:
            if "method" in message and "id" in message:
                self._take_request(message, line)
            elif "method" in message and self.has_replayed and not self._is_running:
                self._unanswered.pop(_cancelled_id(message), None)
                self._send_on_catching_up(message, None)
            elif line.strip():
                self._unanswered.pop(_cancelled_id(message), None)
                self.for_server.put(Outgoing(line))
                self.wanted.set()

    def _take_request(self, request: Message, line: bytes) -> None:
        """Replay the answer to a request, or else ask for the server."""
        question = self._question_in(request)
        recorded = None
        if question and self._replays and not self._is_running:
            recorded = self._cache.look_up(question.client, question.key)
        if question and recorded:
            self._tell_host({"id": request["id"], **recorded.answer})
            was_asked = any(known and known.key == question.key for _, known in self._catch_up)
            if not was_asked or question.method == "logging/setLevel":
                own_id = f"handrail-{len(self._catch_up)}"
                question = question._replace(replayed=recorded.answer)
                self._send_on_catching_up(request | {"id": own_id}, question)
            if not recorded.is_trusted:
                self.wanted.set()
            return
        if question:
            self._questions[_id_of(request)] = question
        self._unanswered[_id_of(request)] = request
        self.for_server.put(Outgoing(line))
        self.wanted.set()

    def _question_in(self, request: Message) -> _Question | None:
        """Return what a request asks and who asks it, or None if only the server can answer."""
        method, params = request["method"], request.get("params") or {}
        if method not in _REPLAYED or not isinstance(params, dict):
            return None
        if method == "initialize":
            self._handshake = params
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        about = {
            name: self._handshake.get(name, meta.get(meta_name))
            for name, meta_name in _CLIENT_FIELDS.items()
        }
        asked = {
            name: value
            for name, value in params.items()
            if name != "_meta" and name not in _CLIENT_FIELDS and value is not None
        }
        match about["clientInfo"]:
            case {"name": name} if name == INSTALLER:
                client = INSTALLER
            case _:  # the same command may be another server in another folder
                client = digest([about["clientInfo"], about["capabilities"], os.getcwd()])
        return _Question(method, client, json.dumps([about["protocolVersion"], method, asked]))

    def _send_on_catching_up(self, message: Message, question: _Question | None) -> None:
        """Keep a message that the server has missed, and must see before any later one."""
        self._catch_up.append((message, question))
        self._queue_missed(message, question)

    def _queue_missed(self, message: Message, question: _Question | None) -> None:
        # A server may refuse whatever comes before it has answered the handshake.
        answered = threading.Event() if message["method"] in _HANDSHAKES else None
        if question:
            self._questions[_id_of(message)] = question._replace(answered=answered)
        self.for_server.put(Outgoing(json.dumps(message).encode(), answered))

    def host_left(self) -> None:
        """Note the end of the host's input."""
        with self._lock:
            self.host_has_left = True
            self.for_server.put(None)
            self.wanted.set()

    def from_server(self, line: bytes) -> None:
        """Pass a line on to the host, unless it answers what was already replayed."""
        with self._lock:
            is_of_interest = self._questions or not self.has_served or b"list_changed" in line
            if not is_of_interest or self._should_pass_on(_parse(line)):
                write_all(STDOUT, line + b"\n")

    def _should_pass_on(self, message: Message) -> bool:
        """Learn from one of the server's messages, and return whether the host is to get it."""
        if "method" in message or "id" not in message:
            if str(message.get("method")).endswith("/list_changed"):
                self._cache.note_that_lists_change()
                self._records = False  # later lists may follow from this conversation
            return True

        self._is_running = True
        self._unanswered.pop(_id_of(message), None)
        if not (question := self._questions.pop(_id_of(message), None)):
            self.has_served = True
            return True
        answer: Answer = {part: message[part] for part in ("result", "error") if part in message}
        if self._records:
            can_replay = self._can_replay(question.method, answer)
            self._cache.record(question.client, question.key, answer if can_replay else None)
        if question.answered:
            question.answered.set()
        if question.replayed is None:
            return True
        # In the 2026 revision such a notice needs a subscription, which starts the server anyway.
        if answer != question.replayed and question.method in _LISTS and self._handshake:
            subject = question.method.partition("/")[0]
            self._tell_host({"method": f"notifications/{subject}/list_changed"})
        return False

    def _can_replay(self, method: str, answer: Answer) -> bool:
        """Return whether a new process of the server could be expected to give this answer."""
        match answer:
            case {"error": {"code": code}}:
                # Other errors may pass. An older server refuses `server/discover` in many ways.
                return code == _METHOD_NOT_FOUND or method == "server/discover"
            case {"result": {"nextCursor": str()}}:
                return False  # a cursor may mean something only to the process that made it
            case {"result": {"resources": [_, *_]}}:
                return self._has_fixed_resources  # usually they are live data, such as tables
        return "result" in answer

    def server_failed(self, problem: str) -> None:
        """Answer the waiting requests with `problem`, and get ready for another try."""
        with self._lock:
            self._cache.forget()
            for request in self._unanswered.values():
                self._tell_host({"id": request["id"], **_failure(request["method"], problem)})
            self._unanswered.clear()
            self._is_running = False
            self._end_queue()
            for message, question in self._catch_up:
                self._queue_missed(message, question)
            if not self.host_has_left:
                self.wanted.clear()

    def _end_queue(self) -> None:
        """Release the thread that was writing to the failed process, and start a new queue."""
        self.for_server.put(None)
        for question in self._questions.values():
            if question.answered:
                question.answered.set()
        self._questions.clear()
        self.for_server = queue.SimpleQueue()

    def _tell_host(self, message: Message) -> None:
        write_all(STDOUT, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def _parse(line: bytes) -> Message:
    """Return a line's message. It is empty for anything else, which is the server's to judge."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _id_of(message: Message) -> str:
    return json.dumps(message["id"])


def _cancelled_id(message: Message) -> str:
    """Return the id of the request that a message cancels, or an empty string."""
    match message:
        case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
            return json.dumps(request_id)
    return ""


def _failure(method: str, problem: str) -> Answer:
    """Return an error in the form that reaches the model: for a tool call, that is a result."""
    if method != "tools/call":
        return {"error": {"code": _INTERNAL_ERROR, "message": problem}}
    content = [{"type": "text", "text": problem}]
    return {"result": {"content": content, "isError": True, "resultType": "complete"}}
