"""The JSON that crosses the HTTP API, shared by the server and the client."""
