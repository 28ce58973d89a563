"""One request of the JVM's, from its arrival to its result."""

from sandbox_guest.frames import Header
from sandbox_guest.supervisor.link import Channel
from sandbox_guest.supervisor.output import CellOutput
from sandbox_guest.supervisor.worker import Worker


class Task:
    def __init__(self, channel: Channel, header: Header, body: bytes, output: CellOutput) -> None:
        self.channel = channel
        self.header = header
        self.body = body
        self.output = output
        self.id: str = header["id"]
        self.language = header["language"].replace("typescript", "javascript")
        self.worker: Worker | None = None
        self.older_processes: set[str] = set()
        # Why it is being stopped: the status that it will end with.
        self.stopped = ""
        self.killed_processes = 0
        self.cpu_at_stop = 0.0  # The worker's CPU time when a save was asked to stop.
        self.graces = 1  # How many times it has been given time to stop.
        self.at_limit = False  # Whether the sandbox reached its limit on processes.
        self.out_of_memory = False  # Whether the supervisor killed one of its processes for that.
        self.watched = False
