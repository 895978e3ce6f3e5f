"""A worker on POST /v1/work, with the standard library alone: python3 outbox.py FOLDER

It keeps RUN.partial in the folder while a search runs, RUN.txt once it is done, and RUN.json however it ends.
It needs SEGNO_TOKEN, and SEGNO_URL unless the server is at the default address.
"""

from __future__ import annotations

import hashlib
import http.client
import json
import os
import signal
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypedDict

URL = (os.environ.get("SEGNO_URL") or "http://127.0.0.1:7420").split(",")[0].rstrip("/")
HEADERS = {"Authorization": "Bearer " + os.environ["SEGNO_TOKEN"], "Content-Type": "application/json"}
NAME = f"outbox-{uuid.uuid4().hex[:12]}"


class Task(TypedDict):
    token: str
    run: str
    task: str
    queue: str
    input: Any


class Answer(TypedDict):
    tasks: list[Task]
    stale: list[str]
    drain: bool


# The work. A task may come more than once, so each part is safe to repeat.


def do(task: Task, folder: Path, stale: threading.Event) -> str | None:
    partial, whole = folder / f"{task['run']}.partial", folder / f"{task['run']}.txt"
    if task["queue"] == "endings":
        partial.with_suffix(".json").write_text(json.dumps(task["input"]))
    elif task["task"] == "reserve":
        partial.touch()
    elif task["task"] == "deliver":
        download(task["input"], partial, stale)
        return str(partial.replace(whole))
    elif task["task"] == "cleanUp":
        partial.unlink(missing_ok=True)
        whole.unlink(missing_ok=True)
    else:
        raise ValueError(f"this worker can't do {task['task']}")
    return None


def download(ref: str, path: Path, stale: threading.Event) -> None:
    digest = hashlib.sha256()
    request = urllib.request.Request(f"{URL}/v1/data/{ref}", headers=HEADERS)
    with urllib.request.urlopen(request, timeout=60) as data, path.open("wb") as file:
        while chunk := data.read(1 << 20):
            if stale.is_set():
                raise InterruptedError("the task is no longer wanted")
            digest.update(chunk)
            file.write(chunk)
    if ref != "sha256:" + digest.hexdigest():
        raise OSError(f"{ref} did not arrive whole")


# The protocol.

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
draining = threading.Event()


def call(**fields: object) -> Answer:
    """Repeats a call until it is answered. The same request id gets the same claims, so a lost answer loses no task."""
    body = json.dumps({"worker": NAME, "request": uuid.uuid4().hex, **fields}).encode()
    while True:
        try:
            with urllib.request.urlopen(urllib.request.Request(f"{URL}/v1/work", body, HEADERS), timeout=15) as response:
                answer: Answer = json.load(response)
            if answer["drain"]:
                draining.set()
            return answer
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
                sys.exit(f"the server refused the worker: {error.read().decode()}")
            print(f"the server doesn't answer: {error}", file=sys.stderr)
        if draining.is_set() and not fields.get("results") and not fields.get("renew"):
            return {"tasks": [], "stale": [], "drain": True}
        time.sleep(1)


def attempt(task: Task, folder: Path) -> dict[str, object]:
    """Does a task in a thread, and renews its lease meanwhile. Even a stale task's end is reported: cleanUp waits for it."""
    token, stale = task["token"], threading.Event()
    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(do, task, folder, stale)
        while not wait([work], timeout=1).done:
            if not stale.is_set() and token in call(renew=[token])["stale"]:
                stale.set()
                print(f"{task['task']} of run {task['run']} is no longer wanted", file=sys.stderr)
    if error := work.exception():
        return {"token": token, "error": {"code": type(error).__name__, "message": str(error)}}
    return {"token": token, "output": work.result()}


def drain(*_: object) -> None:
    """After this, a second signal ends the worker at once."""
    draining.set()
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.SIG_DFL)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stop in STOP_SIGNALS:
        signal.signal(stop, drain)
    results: list[dict[str, object]] = []
    while results or not draining.is_set():
        answer = call(results=results, queues=["outbox", "endings"], max=0 if draining.is_set() else 1, wait="1s")
        results = [attempt(task, folder) for task in answer["tasks"]]


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
