"""Uses the stand-in at the address in the first argument through the vendor's own SDK."""

# ruff: noqa: PT009, PT027  # It uses unittest, so that it needs only the SDK.

import sys
import time
import unittest

from pandastack import Client
from pandastack.exceptions import AuthError, BadRequestError, NotFoundError

ADDRESS = sys.argv.pop(1)


class SdkTest(unittest.TestCase):
    def setUp(self) -> None:
        self.client = Client(api_url=ADDRESS, api_key="pds_acme-secret")

    def create(self, **options):
        """The SDK tries a GET again after a 404, so this also waits for the row to be stored."""
        return self.client.sandboxes.create(**options).refresh()

    def test_creates_finds_uses_and_deletes_a_sandbox(self) -> None:
        with self.create(ttl_seconds=90, metadata={"user": "ann", "secret.pin": "1"}) as sandbox:
            self.assertEqual(sandbox.status, "running")
            self.assertEqual(sandbox.metadata, {"user": "ann", "workspace": "acme"})
            self.assertEqual([found.id for found in self.client.sandboxes.list()], [sandbox.id])

            result = sandbox.exec("id -u; echo wrong >&2; exit 3")

            self.assertEqual((result.stdout, result.stderr), ("0\n", "wrong\n"))
            self.assertEqual(result.exit_code, 3)
            self.assertEqual(sandbox.run_code("print(6 * 7)").stdout, "42\n")
            self.assertEqual(sandbox.lifecycle()["ttl_seconds"], 90)
        self.assertRaises(NotFoundError, sandbox.refresh)

    def test_keeps_workspaces_apart(self) -> None:
        other = Client(api_url=ADDRESS, api_key="pds_other-secret")
        with self.create() as sandbox:
            self.assertEqual(other.sandboxes.list(), [])
            self.assertRaises(NotFoundError, other.sandboxes.get, sandbox.id)
        self.assertEqual(Client(api_url=ADDRESS, api_key="pds_admin").sandboxes.list(), [])

    def test_reaps_a_sandbox_after_its_ttl(self) -> None:
        self.assertEqual(self.create().set_ttl(0)["ttl_seconds"], 0)

        deadline = time.monotonic() + 30
        while self.client.sandboxes.list():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def test_refuses_a_bad_key_and_an_unknown_template(self) -> None:
        self.assertRaises(AuthError, Client(api_url=ADDRESS, api_key="pds_bad").sandboxes.list)
        with self.assertRaisesRegex(BadRequestError, "unknown template"):
            self.create(template="absent")

    def test_throttles_and_says_when_to_try_again(self) -> None:
        retries = []
        client = Client(api_url=ADDRESS, api_key="pds_other-secret", on_create_retry=retries.append)
        deadline = time.monotonic() + 60
        while not retries:  # The bucket may gain a token between the two calls.
            self.assertLess(time.monotonic(), deadline)
            with self.assertRaisesRegex(BadRequestError, "rate limit"):
                while time.monotonic() < deadline:
                    client.sandboxes.list()
            with self.assertRaisesRegex(BadRequestError, "unknown template"):
                client.sandboxes.create(template="absent")

        self.assertEqual((retries[0].status_code, retries[0].retry_after_seconds), (429, 1))


unittest.main()
