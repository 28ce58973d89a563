"""A stand-in for PandaStack on loopback, which follows the server's source at commit 4c837f2."""
