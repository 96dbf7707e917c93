"""Long work runs in a process that stays warm, has a cap on memory, and can be ended."""

from contextlib import closing

import psutil
import pytest

from sparseband.service.cache import Cache
from sparseband.service.config import Config
from sparseband.service.errors import KeyReusedError, OutOfMemoryError, ProcessDiedError
from sparseband.service.processes.forking import prepare_to_fork
from sparseband.service.processes.pool import Processes
from tests.service import work
from tests.support.samples import eventually


@pytest.fixture(scope="module")
def config():
    prepare_to_fork(config := Config(process_mb=400))
    return config


@pytest.fixture
def processes(config):
    with Processes(config, idle_seconds=3600) as opened:
        yield opened


def test_a_topic_goes_back_to_its_process_and_a_new_one_spares_the_last_used(processes):
    a, b, again, c = (processes.run(topic, work.process_id) for topic in "abac")
    assert a == again != b == c


def test_a_refusal_comes_back_as_it_was_raised_and_the_process_stays(processes):
    first = processes.run(None, work.process_id)
    with pytest.raises(KeyReusedError, match="Use a new one"):
        processes.run(None, work.refuse)
    assert processes.run(None, work.process_id) == first


@pytest.mark.parametrize(
    ("fatal", "error"), [(work.hog, OutOfMemoryError), (work.crash, ProcessDiedError)]
)
def test_a_process_that_dies_or_passes_its_cap_is_replaced(processes, fatal, error):
    first = processes.run(None, work.process_id)
    with pytest.raises(error, match="memory"):
        processes.run(None, fatal)
    assert not psutil.pid_exists(first)
    assert processes.run(None, work.process_id) != first


def test_one_that_was_killed_while_idle_is_not_used(processes):
    first = psutil.Process(processes.run(None, work.process_id))
    first.kill()
    eventually(lambda: not first.is_running())
    assert processes.run(None, work.process_id) != first.pid


def test_a_stream_that_is_dropped_ends_its_process(processes):
    with closing(processes.stream(None, work.count)) as parts:
        process_id = next(parts)
        assert [next(parts), next(parts)] == [0, 1]
    assert not psutil.pid_exists(process_id)


def test_forgetting_a_topic_ends_only_the_process_that_has_it(processes):
    a, b = (processes.run(topic, work.process_id) for topic in "ab")
    processes.forget("a")
    assert (psutil.pid_exists(a), psutil.pid_exists(b)) == (False, True)


def test_idle_processes_end_but_for_those_kept(config):
    with Processes(config, idle_seconds=0.05, kept=1) as processes:
        a, b = (processes.run(topic, work.process_id) for topic in "ab")
        eventually(lambda: not psutil.pid_exists(a))
        assert processes.run("b", work.process_id) == b
    assert not psutil.pid_exists(b)


def test_a_process_drops_what_is_idle_but_keeps_what_its_last_call_used(config):
    with Processes(config.model_copy(update={"idle_seconds": 1e-6}), 3600) as processes:
        for slot in "abc":
            processes.run(None, work.cache, slot)
        assert processes.run(None, work.cached_bytes) == 1


def test_the_cache_stays_within_its_size_and_drops_the_least_recently_used():
    cache, loads = Cache(100), []

    def get(slot, size=40):
        return cache.get(slot, 0, lambda: (loads.append(slot) or slot, size))

    assert [get(slot) for slot in "abacab"] == list("abacab")
    assert get("too large", 101) == "too large"
    assert (loads, cache.bytes) == ([*"abcb", "too large"], 80)


@pytest.mark.parametrize("kept", [1, 2])
def test_a_slot_holds_only_its_latest_versions(kept):
    cache = Cache(1000)
    for version in range(40):
        assert cache.get("slot", version, lambda v=version: (v, 10), kept) == version
    assert cache.bytes == 10 * kept
    assert cache.get("slot", 40 - kept, lambda: ("loaded again", 10), kept) == 40 - kept


def test_a_process_starts_with_the_code_of_jobs_and_requests_but_not_of_routes(processes):
    """The fork server passes over a module that fails to load, and all would still work, slowly."""
    loaded = processes.run("any", work.loaded_modules)
    assert {"sparseband.service.fits.job", "sparseband.service.models.exports"} <= loaded
    assert {"scipy.optimize", "sparseband.tables.formats.wide"} <= loaded
    assert "sparseband.service.app" not in loaded
