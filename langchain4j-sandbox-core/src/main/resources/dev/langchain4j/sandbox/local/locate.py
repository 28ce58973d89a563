"""Prints, as one line of JSON, where this interpreter keeps its files. Runs on the host.

It must parse on any Python, so that an old one can say that it is old.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]  # Nothing is imported from the JVM's folder.
if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("Python 3.10 or later is needed, but this is " + sys.version.split()[0])

import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402

user_site = site.getusersitepackages()
answer = {
    "executable": sys.executable,
    "prefix": sys.prefix,
    "basePrefix": sys.base_prefix,
    # Not sys.path, where an editable install would add a project's folder.
    "libraries": [os.path.dirname(os.__file__)] + site.getsitepackages(),  # noqa: RUF005
    "userSite": user_site if user_site in sys.path else "",
}
sys.stdout.write("\n" + json.dumps(answer) + "\n")
