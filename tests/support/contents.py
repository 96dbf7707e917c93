"""All that a user can read from a server, to compare before and after a copy or an upgrade."""

import json

import httpx

SESSION_ROUTES = ["", "/labels", "/history", "/models", "/model", "/audits", "/agreement"]


def read_everything(url):
    with httpx.Client(base_url=url, timeout=120, params={"limit": 1000}) as http:
        found = {path: http.get(path).json() for path in ("/v1/pools", "/v1/sessions")}
        for session in found["/v1/sessions"]["sessions"]:
            base = f"/v1/sessions/{session['id']}"
            found |= {base + route: http.get(base + route).json() for route in SESSION_ROUTES}
            export = http.get(f"{base}/export", params={"format": "jsonl"}).text
            found[f"{base}/export"] = [json.loads(line) for line in export.splitlines()]
    return found
