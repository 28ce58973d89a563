"""Runs tasks one at a time: their workers, deadlines, stopping and results."""

import os
import signal
from collections import deque
from collections.abc import Callable

from sandbox_guest import frames
from sandbox_guest.frames import Header
from sandbox_guest.supervisor import memory, processes
from sandbox_guest.supervisor.accounting import Accounting
from sandbox_guest.supervisor.changes import Changes
from sandbox_guest.supervisor.kernels import NodeWorker, PythonWorker
from sandbox_guest.supervisor.link import Channel
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.output import CellOutput
from sandbox_guest.supervisor.task import Task
from sandbox_guest.supervisor.worker import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandbox_guest.supervisor.oom_killer import OomKiller

_GRACE_SECONDS = 2
_SHELL_GRACE_SECONDS = 1
_SAVE_GRACE_SECONDS = 0.9
_MAX_SAVE_GRACES = 5
_WATCH_SECONDS = 0.05
_ADJUST_DELAY_SECONDS = 0.5
_MAX_CHECKED = 8
_CRASH_STATUSES = ("crashed", "out_of_memory")
_FROM_WORKER = ("error", "names", "exitCode", "repaired")


class Tasks:
    """The queue of tasks, and the one that runs."""

    def __init__(
        self,
        loop: Loop,
        config: Header,
        changes: Changes,
        accounting: Accounting,
        on_finish: Callable[[], None],
    ) -> None:
        self._on_finish = on_finish
        self._loop = loop
        self._config = config
        self._changes = changes
        self._accounting = accounting
        self._queue: deque[Task] = deque()
        self._workers: dict[str, Worker] = {}
        self._lost: dict[str, str] = {}
        self._guard = memory.MemoryGuard(config["memoryBytes"], config["memoryFolders"])
        self._oom_kills = memory.oom_kills()
        self._oom_killer: OomKiller | None = None
        if memory.MAY_KILL_GROUP:
            from sandbox_guest.supervisor import oom_killer

            self._oom_killer = oom_killer.OomKiller(
                loop, config, self._workers, accounting.idle.pause_again
            )
        # The processes after the last task, if no cell had left any.
        self._without_children: set[str] = set()
        self._newest_pid: bytes | None = None
        self.running: Task | None = None

    def warm_up(self) -> None:
        self._worker("python")

    def preload_for(self, path: str) -> None:
        """Has Python load what an uploaded table needs, once for each kind of table."""
        from sandbox_guest.supervisor import preloads

        reader, python = preloads.reader_of(path), self._workers.get("python")
        if reader is None or not python or reader in python.readers_to_preload:
            return
        if preloads.is_allowed(self._config):
            python.readers_to_preload.add(reader)
            python.request({"type": "preload", "id": "", "reader": reader}, b"")

    def submit(self, channel: Channel, header: Header, body: bytes) -> None:
        output = CellOutput(self._loop, channel, header["id"], self._config["outputBytes"])
        self._queue.append(Task(channel, header, body, output))
        self._start_next()

    def interrupt(self, task_id: str) -> None:
        if self.running and self.running.id == task_id:
            self._stop("interrupted")

    def answer(self, header: Header, body: bytes) -> None:
        if self.running and self.running.worker and self.running.id == header["id"]:
            self.running.worker.request(header, body)

    def reap(self) -> None:
        """Collects the processes that have ended, orphans too."""
        for _ in range(self._config["processes"]):
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if pid == 0:
                return
            for worker in list(self._workers.values()):
                if worker.pid == pid:
                    self._on_exit(worker, os.waitstatus_to_exitcode(status))
        self._loop.after(0, self.reap)

    def kill_all(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        processes.kill_descendants(set(), set())

    def _worker(self, language: str) -> Worker:
        if language not in self._workers:
            kind: type[Worker] = PythonWorker
            if language == "shell":
                from sandbox_guest.supervisor.shell import ShellWorker as kind
            elif language == "javascript":
                kind = NodeWorker
            self._workers[language] = kind(self._loop, self._config, self._on_message)
            self.adjust_memory()
        return self._workers[language]

    def _start_next(self) -> None:
        if self.running or not self._queue:
            return
        if "python" in self._workers and self._workers["python"].readers_to_preload:
            self.adjust_memory()  # The libraries may have reserved more since the last task.
        task = self.running = self._queue.popleft()
        self._accounting.begin_task(task.header["type"])
        if not self._without_children:
            task.older_processes = processes.snapshot()
            self._enforce_process_limit(task, task.older_processes)
        try:
            worker = task.worker = self._worker(task.language)
        except OSError as error:
            message = f"The {task.language} process could not start: {error.strerror}"
            self._finish(task, "error", {"error": {"name": "OSError", "message": message}})
            return
        is_cell = task.header["type"] == "cell"
        if is_cell and self._changes.unicode_names:
            self._changes.unicode_names.before_cell(task.body)
        shared = {"outputBytes": self._config["outputBytes"], "tools": self._config.get("tools")}
        worker.request({**task.header, **shared}, task.body)
        task.body = b""
        if is_cell:
            dropped, pieces = worker.backlog.take()
            if dropped:
                task.output.text("stderr", f"[{dropped} bytes of earlier output cut]\n".encode())
            for stream, text in pieces:
                task.output.text(stream, text)
            worker.on_text = task.output.text
        if self._oom_killer:
            self._oom_killer.task_started(task)
        self._loop.after(task.header["timeoutMillis"] / 1000, self._on_timeout)
        if self._config["confined"]:  # Otherwise there are no limits to watch.
            self._loop.after(_WATCH_SECONDS, self._watch)

    def _on_timeout(self) -> None:
        self._stop("timed_out")

    def _stop(self, status: str) -> None:
        task = self.running
        if task and task.worker and not task.stopped:
            task.stopped = status
            task.worker.interrupt(task.id)
            saving = task.header["type"] == "save"  # A cell is waiting for it to end.
            task.cpu_at_stop = processes.cpu_seconds(task.worker.pid) if saving else 0.0
            self._loop.after(_SAVE_GRACE_SECONDS if saving else _GRACE_SECONDS, self._on_grace_over)

    def _on_grace_over(self) -> None:
        task = self.running
        if not task or not task.worker:
            return
        if task.header["type"] == "save" and task.graces < _MAX_SAVE_GRACES:
            # On a busy host a healthy worker may have had no turn, and a kill loses its variables.
            used = processes.cpu_seconds(task.worker.pid) - task.cpu_at_stop
            if used < _SAVE_GRACE_SECONDS / 2:
                task.graces += 1
                self._loop.after(_SAVE_GRACE_SECONDS, self._on_grace_over)
                return
        # A shell obeys an interrupt only once its command has ended, and a command that was just
        # starting has missed it. So the commands die first, and the shell can keep its variables.
        is_shell = task.language == "shell"
        if is_shell and task.graces == 1 and self._kill_children(task.older_processes):
            task.graces += 1
            self._loop.after(_SHELL_GRACE_SECONDS, self._on_grace_over)
            return
        task.worker.kill()

    def _watch(self) -> None:
        """Follows the memory and the processes of a cell that takes a while."""
        if self.running:
            self.running.watched = True
            self.adjust_memory()
            if self._enforce_process_limit(self.running, processes.snapshot()):
                self._stop("error")
            self._loop.after(_WATCH_SECONDS, self._watch)

    def adjust_memory(self) -> None:
        python = self._workers.get("python")
        if python and self._config["confined"]:
            others = [os.getpid(), *(self._worker_pids() - {python.pid})]
            self._guard.adjust(python.pid, others, idle=not (self.running and self.running.worker))

    def _enforce_process_limit(self, task: Task, present: set[str]) -> bool:
        """Ends a fork loop, which would block later cells. Returns whether there was one."""
        if not self._config["confined"] or len(present) < self._config["processes"] * 0.9:
            return False
        killed = self._kill_children(set())
        task.killed_processes += killed
        task.at_limit = True
        return killed > 0

    def _kill_children(self, excluded: set[str]) -> int:
        killed = processes.kill_descendants(self._worker_pids(), excluded)
        processes.reap_orphans(self._worker_pids())
        return killed

    def _look_for_children(self) -> None:
        """Runs after a result is sent. If cells left no processes, the next task skips its scan."""
        before, self._newest_pid = self._newest_pid, processes.newest_pid()
        if self._without_children and before and before == self._newest_pid:
            return  # None has started since. A snapshot is a tenth of a short cell's time.
        if self._config["confined"] and (present := processes.snapshot()) != self._without_children:
            is_short = len(present) <= _MAX_CHECKED
            alone = is_short and not processes.descendants(self._worker_pids(), set())
            self._without_children = present if alone else set()

    def _worker_pids(self) -> set[int]:
        return {worker.pid for worker in self._workers.values()}

    def _on_message(self, worker: Worker, header: Header, body: bytes) -> None:
        task = self.running
        if task is None or task.worker is not worker:
            return
        kind = header["type"]
        if kind in ("display", "value"):
            task.output.bundle(header, body)
        elif kind == "omitted" and isinstance(header.get("bytes"), int):
            task.output.omit(header["bytes"])
        elif kind == "chunk" and task.header["type"] in ("save", "restore"):
            task.channel.send({**header, "id": task.id}, body)
        elif kind == "input":
            task.output.flush()
            task.channel.send({**header, "id": task.id})
        elif kind == "done" and header.get("id") == task.id:
            self._finish(task, self._status(header), header, body)

    def _status(self, done: Header) -> str:
        error = done.get("error")
        if not (error or done.get("exitCode") or done.get("interrupted")):
            return "ok"
        if (isinstance(error, dict) and error.get("memory")) or self._was_out_of_memory():
            return "out_of_memory"
        return "error"

    def _was_out_of_memory(self) -> bool:
        before, self._oom_kills = self._oom_kills, memory.oom_kills()
        return self._oom_kills != before

    def _on_exit(self, worker: Worker, exit_code: int) -> None:
        del self._workers[worker.language]
        worker.close()
        task = self.running if self.running and self.running.worker is worker else None
        done = worker.result_of_exit(exit_code)
        if done is not None:
            if task:
                self._finish(task, self._status(done), done)
            return
        processes.send_to_group(worker.pid, signal.SIGKILL)
        status, cause = "crashed", _describe_exit(exit_code)
        if worker.sent_bad_frame:
            cause = "wrote to a file descriptor that is not its own and was killed"
        elif task and task.stopped:
            cause = "did not stop when asked and was killed"
        elif exit_code == 1 and memory.is_gvisor():
            status, cause = "out_of_memory", "was most likely killed for running out of memory"
        elif exit_code == -signal.SIGKILL and (
            worker.killed_for_memory or self._was_out_of_memory()
        ):
            status, cause = "out_of_memory", "was killed for running out of memory"
        if worker.used or task:
            self._lost[worker.language] = cause
        if task:
            self._finish(task, status, {})

    def _finish(self, task: Task, status: str, done: Header, body: bytes = b"") -> None:
        self._loop.cancel(self._on_timeout, self._on_grace_over, self._watch)
        if self._oom_killer:
            self._oom_killer.task_ended()
        if task.out_of_memory:
            status = "out_of_memory"
        if status != "ok":
            self._enforce_process_limit(task, processes.snapshot())
        if task.header["type"] == "cell" and (task.stopped or status in _CRASH_STATUSES):
            self._kill_children(task.older_processes)
        if task.at_limit and "python" in self._workers:
            # Its dead children count against the process limit until it has waited for them.
            self._workers["python"].request({"type": "reap", "id": ""}, b"")
        if task.worker:
            if (task.stopped or task.at_limit) and task.worker.pid in self._worker_pids():
                task.worker.drain()  # What killed processes wrote belongs to this cell.
            task.worker.on_text = None
            task.worker.used = True
        result = self._result(task, status, done)
        task.output.finish(frames.encode(result, body))
        self._lost = {}
        self.running = None
        self._on_finish()
        self._look_for_children()
        if task.watched or status != "ok" or result.get("changes"):
            self.adjust_memory()
        else:  # A quick cell changes little, so the next one need not wait for this.
            self._loop.after(_ADJUST_DELAY_SECONDS, self.adjust_memory)
        self._start_next()

    def _result(self, task: Task, status: str, done: Header) -> Header:
        """The header of a task's result, without the fields that would be empty."""
        result: Header = {"type": "result", "id": task.id, "status": task.stopped or status}
        for key in _FROM_WORKER:
            if key in done:
                result[key] = done[key]
        if self._lost:
            result["lost"] = self._lost
        if task.killed_processes:
            result["killedProcesses"] = task.killed_processes
        if task.header["type"] == "cell":
            changes, unlisted = self._changes.since_last_scan()
            if changes:
                result["changes"] = changes
            if unlisted:
                result["unlistedChanges"] = unlisted
        self._accounting.end_task(task.header["type"], result)
        return result


def _describe_exit(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    return f"was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
