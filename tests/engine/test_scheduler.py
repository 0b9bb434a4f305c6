from hypothesis import given
from hypothesis import strategies as st

from fronda.engine.runner import Listener, ModelRunner
from fronda.engine.scheduler import QueuedRequest, QueuedSentence
from tests.support.counting import CountingMethod


def place(runner, jobs, when=0):
    request = QueuedRequest(when, 1000 * (len(jobs) > 4), size=len(jobs))
    request.waiting.extend(QueuedSentence(request, i, job, work) for i, (job, work) in enumerate(jobs))
    runner.scheduler.add(request)
    return request.future


def new_runner(memory=10_000):
    return ModelRunner("model", CountingMethod(memory), 10**9, Listener())


SENTENCES = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 100)), min_size=1, max_size=9)


@given(st.lists(st.tuples(SENTENCES, st.integers(0, 3), st.booleans()), max_size=8))
def test_every_request_gets_its_own_answers_and_memory_is_never_overrun(requests):
    runner, expected = new_runner(100), {}

    def step():
        runner.step()
        assert 0 <= runner.method.memory_used <= 100

    for i, (sentences, steps, leaves) in enumerate(requests):
        names = [f"{i}.{k}" for k in range(len(sentences))]
        future = place(runner, [runner.method.job(name, *sizes) for name, sizes in zip(names, sentences)], i)
        for _ in range(steps):
            step()
        if not (leaves and future.cancel()):
            expected[future] = names
    for _ in range(400):
        step()
    assert {future: [s.text for s in future.result(0)] for future in expected} == expected
    assert runner.scheduler.idle
    assert runner.method.memory_used == 0


def test_a_short_request_starts_at_once_and_in_small_steps_beside_a_book():
    runner = new_runner(500)
    book = place(runner, [runner.method.job("book", 50) for _ in range(1000)])
    runner.step()
    tweet = place(runner, [runner.method.job("tweet", 3)], 1)
    for _ in range(3):
        runner.step()
    assert tweet.done()
    assert not book.done()
    assert [len(batch) for batch in runner.method.batches] == [40, 9, 9, 9]


def test_a_long_prompt_blocks_nobody_behind_it():
    runner = new_runner()
    long = [runner.method.job("long", 50) for _ in range(2)]
    for job, _ in long:
        job.tokens = 600
    place(runner, long)
    tweet = place(runner, [runner.method.job("tweet", 3)], 1)
    for _ in range(6):
        runner.step()
        for job, _ in long:
            job.tokens = 600 if job.steps == 50 else 4
    assert tweet.done()


def test_long_requests_take_turns():
    runner = new_runner()
    place(runner, [runner.method.job("book", 1) for _ in range(1000)])
    page = place(runner, [runner.method.job("page", 1) for _ in range(20)], 1)
    runner.step()
    assert page.done()


def test_a_sentence_that_needs_all_the_memory_is_not_starved_by_small_ones():
    runner = new_runner(100)
    place(runner, [runner.method.job("tweet")])
    runner.step()
    big = place(runner, [runner.method.job("big", 2, 100) for _ in range(5)], 1)
    for when in range(2, 40):
        place(runner, [runner.method.job("tweet")], when)
        runner.step()
    assert big.done()
