"""The command line of one stream: hands its stdin and stdout to the supervisor, and waits."""

import _ctypes


class Function(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL


class Libc:
    _handle = _ctypes.dlopen(None)  # type: ignore[arg-type]


def main() -> None:
    # Undumpable before all else, so that code with the same user id cannot open the stream.
    Function(("prctl", Libc))(4, 0, 0, 0, 0)  # type: ignore[arg-type]
    import _socket
    import sys
    import time

    supervisor = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    deadline = time.monotonic() + 20
    while supervisor.connect_ex("\0langchain4j-sandbox"):
        if time.monotonic() > deadline:
            sys.exit("The supervisor does not listen")
        time.sleep(0.01)
    fds = (0).to_bytes(4, sys.byteorder) + (1).to_bytes(4, sys.byteorder)
    # Set here too, since a kernel may attach credentials only if the sender asks for them.
    supervisor.setsockopt(_socket.SOL_SOCKET, _socket.SO_PASSCRED, 1)
    supervisor.sendmsg([sys.argv[1].encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, fds)])
    supervisor.recv(1)


main()
