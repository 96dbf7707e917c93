"""Plain HTTP, with a log of the writes that reads as the steps to a failure."""

import copy
import json

WAIT = 60  # only keeps a broken test from hanging


class Api:
    """A path that does not start with `/v1` is under the session."""

    def __init__(self, http, log):
        self.http, self.log, self.session_id, self.token = http, log, None, None

    def holding(self, token):
        """The same, with a token. With None, it is the local user's."""
        other = copy.copy(self)
        other.token = token
        return other

    def request(self, method, path, body=None, *, status=None, key=None, files=None, **query):
        query = {name: value for name, value in query.items() if value is not None}
        headers = {"Idempotency-Key": key} if key else {}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token.secret}"
            self.log.append(f"    with {self.token}:")
        if method != "GET" or self.token:
            self.log.append(f"    {method} {path} {query or ''} {json.dumps(body) if body else ''}")
        response = self.http.request(
            method,
            path if path.startswith("/v1") else f"/v1/sessions/{self.session_id}{path}",
            json=body,
            params=query,
            files=files,
            headers=headers,
        )
        as_expected = response.status_code == status if status else response.is_success
        assert as_expected, f"{method} {path}: {response.status_code} {response.text}"
        return response

    def send(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.send("GET", path, **query)

    def list(self, path, field, **query):
        page = self.get(path, limit=1000, **query)
        found = page[field]
        while page["next_cursor"]:
            page = self.get(path, limit=1000, cursor=page["next_cursor"], **query)
            found += page[field]
        return found
