"""Which tests run in one process, so that few servers and browsers have to start."""

PAGE = "tests/page/"
# They would make the page's group the last to end.
SLOW_PAGES = tuple(f"{PAGE}test_{name}.py" for name in ("access", "fitting", "journey"))
WALKS = ("tests/service/stateful/", "tests/service/test_openapi.py")

# Processes take groups in this order, so the long ones start first and small ones fill the end.
LONGEST_FIRST = (
    "page",
    "sqlite",
    "postgresql",
    "login",
    "walks",
    "tests/service/test_faults.py",
    "tests/service/test_quickstart.py",
    "tests/service/test_storage.py",
    "tests/cli/",
    "tests/test_",
    "tests/service/",
    "tests/client/",
)


def group_of(test):
    """A test that needs nothing shared stays with its file."""
    file = test.nodeid.partition("::")[0]
    if "guarded_servers" in test.fixturenames or file in SLOW_PAGES:
        return "login"
    if file.startswith(PAGE):
        return "page"
    if file.startswith(WALKS):
        return "walks"
    if {"open_servers", "new_database"} <= set(test.fixturenames):
        return test.callspec.params["new_database"]
    return file


def place_of(test):
    """Tests in a browser stay together, because it is closed after the last of them."""
    group = group_of(test)
    return [not group.startswith(each) for each in LONGEST_FIRST], not test.nodeid.startswith(PAGE)
