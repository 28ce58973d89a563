"""The command line of an attachable sandbox: takes the first relay's streams, then bootstraps."""

import os
import socket
import struct
import sys

listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind("\0langchain4j-sandbox")
listener.listen(32)
listener.settimeout(120)
relay = listener.accept()[0]
greeting, ancillary, _, _ = relay.recvmsg(128, socket.CMSG_SPACE(8))
reading, writing = struct.unpack("ii", ancillary[0][2])
os.write(writing, b"B" + bytes(12))
os.dup2(reading, 0)
bootstrap = sys.argv[1]
sys.argv[1:] = map(str, (listener.detach(), relay.detach(), reading, writing, greeting.decode()))
exec(bootstrap, {"ENTRY": "sandbox_guest.shared.main"})
