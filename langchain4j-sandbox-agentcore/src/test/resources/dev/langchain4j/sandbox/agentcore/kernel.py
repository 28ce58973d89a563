"""The test server's Python kernel: one JSON request a line in, one JSON result a line out."""

import contextlib
import io
import json
import sys
import traceback

for line in sys.stdin:
    stdout, stderr, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            # The runtime may not count on variables here: AWS's clients can clear them.
            exec(json.loads(line)["code"], {"__name__": "__main__"})
        except Exception:
            traceback.print_exc()
            status = 1
    result = {"stdout": stdout.getvalue(), "stderr": stderr.getvalue(), "exitCode": status}
    print(json.dumps(result), flush=True)
