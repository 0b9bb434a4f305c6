import threading
import time
from types import SimpleNamespace

import pytest

from fronda.engine.engine import Engine
from fronda.engine.runner import Listener, ModelRunner
from fronda.engine.scheduler import QueuedRequest, QueuedSentence
from fronda.errors import ParseFailed, QueueFull, Unavailable
from tests.support.counting import SECRET, CountingMethod
from tests.support.processes import wait_for


@pytest.fixture
def method():
    return CountingMethod()


@pytest.fixture
def engine(method):
    engine = Engine(
        [ModelRunner("m", method, 100, Listener()), ModelRunner("other", CountingMethod(), 100, Listener())],
        0.5,
    )
    yield engine
    engine.close()


def texts(future):
    return [sentence.text for sentence in future.result(30)]


def test_the_queue_is_bounded_by_work_and_takes_a_request_whole_or_not_at_all(engine, method):
    method.before = lambda _: time.sleep(0.05)
    huge = engine.submit("m", [method.job("idle, so any size", 5000)])
    with pytest.raises(QueueFull):
        engine.submit("m", [method.job("a", 1)])
    huge.cancel()
    engine.submit("m", [method.job("b", 60)])
    with pytest.raises(QueueFull) as refusal:
        engine.submit("m", [method.job("c", 30), method.job("c", 30)])
    assert 1 <= refusal.value.retry_after <= 60
    assert texts(engine.submit("m", [method.job("d", 1)] * 1)) == ["d"]
    assert not any("c" in batch for batch in method.batches)


@pytest.mark.parametrize("name", ["fails early", "fails late"])
def test_a_failure_fails_only_its_request_and_logs_no_text(engine, method, name, caplog):
    together = threading.Event()

    def before(jobs):
        together.wait()
        if any(job.name == "fails early" for job in jobs):
            raise KeyError(SECRET)

    method.before = before
    good, bad, also_good = (engine.submit("m", [method.job("fine"), method.job(n)]) for n in ("a", name, "b"))
    together.set()
    assert texts(good) + texts(also_good) == ["fine", "a", "fine", "b"]
    with pytest.raises(ParseFailed):
        bad.result()
    assert "KeyError" in caplog.text
    assert SECRET not in caplog.text
    wait_for(lambda: method.memory_used == 0)


def test_the_estimate_of_a_wait_follows_the_recent_speed(method, monkeypatch):
    now, runner = [0.0], ModelRunner("m", method, 100, Listener())
    monkeypatch.setattr("fronda.engine.runner.time", SimpleNamespace(monotonic=lambda: now[0]))

    def work(steps, seconds_each):
        method.before = lambda _: now.__setitem__(0, now[0] + seconds_each)
        for _ in range(steps):
            request = QueuedRequest(now[0], 1, size=1)
            request.waiting.append(QueuedSentence(request, 0, *method.job("a", 1)))
            runner.scheduler.add(request)
            runner.step()

    work(5000, 0.1)
    assert runner.seconds_for(25) == 3
    work(100, 1)
    assert runner.seconds_for(25) in (24, 25)


def test_running_out_of_memory_shrinks_the_batch_and_goes_on(engine, method):
    failures = []

    def before(jobs):
        if len(jobs) > 5:
            failures.append(len(jobs))
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")

    method.before = before
    names = list(map(str, range(60)))
    assert texts(engine.submit("m", [method.job(name, 10) for name in names])) == names
    assert 0 < len(failures) < 30 < len(method.batches)


def test_a_broken_device_kills_the_engine_and_nobody_waits(engine, method):
    def broken(*_):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    method.before = method.probe = broken
    with pytest.raises(Unavailable, match="dead"):
        engine.submit("m", [method.job("a"), method.job("b")]).result(30)
    with pytest.raises(Unavailable, match="dead"):
        engine.submit("other", [method.job("c")])


def test_a_stuck_step_fails_those_who_wait_until_it_comes_back(engine, method):
    freed = threading.Event()
    method.before = lambda _: freed.wait()
    for future in [engine.submit(runner, [method.job("a", 10**7)]) for runner in ("m", "other")]:
        with pytest.raises(Unavailable, match="stuck"):
            future.result(30)
    freed.set()
    wait_for(lambda: not engine.fault)
    assert texts(engine.submit("m", [method.job("b")])) == ["b"]


def test_a_slow_model_does_not_hold_up_a_quick_one(engine, method):
    method.before = lambda _: time.sleep(0.1)
    slow = engine.submit("m", [method.job("slow", 50)])
    wait_for(lambda: method.batches)
    assert texts(engine.submit("other", [CountingMethod().job("quick", 50)])) == ["quick"]
    assert len(method.batches) < 10
    assert slow.cancel()
