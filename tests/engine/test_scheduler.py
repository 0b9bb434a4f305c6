from hypothesis import given
from hypothesis import strategies as st

from fronda.engine.lane import Lane, Listener
from fronda.engine.scheduler import Order, Ticket
from tests.support.counting import CountingMethod


def place(lane, jobs, when=0):
    order = Order(when, 1000 * (len(jobs) > 4), size=len(jobs))
    order.waiting.extend(Ticket(order, i, job, work) for i, (job, work) in enumerate(jobs))
    lane.scheduler.add(order)
    return order.future


def new_lane(memory=10_000):
    return Lane("model", CountingMethod(memory), 10**9, Listener())


SENTENCES = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 100)), min_size=1, max_size=9)


@given(st.lists(st.tuples(SENTENCES, st.integers(0, 3), st.booleans()), max_size=8))
def test_every_order_gets_its_own_answers_and_memory_is_never_overrun(orders):
    lane, expected = new_lane(100), {}

    def step():
        lane.step()
        assert 0 <= lane.method.memory_used <= 100

    for i, (sentences, steps, leaves) in enumerate(orders):
        names = [f"{i}.{k}" for k in range(len(sentences))]
        future = place(lane, [lane.method.job(name, *sizes) for name, sizes in zip(names, sentences)], i)
        for _ in range(steps):
            step()
        if not (leaves and future.cancel()):
            expected[future] = names
    for _ in range(400):
        step()
    assert {future: [s.text for s in future.result(0)] for future in expected} == expected
    assert lane.scheduler.idle
    assert lane.method.memory_used == 0


def test_a_short_request_starts_at_once_and_in_small_steps_beside_a_book():
    lane = new_lane(500)
    book = place(lane, [lane.method.job("book", 50) for _ in range(1000)])
    lane.step()
    tweet = place(lane, [lane.method.job("tweet", 3)], 1)
    for _ in range(3):
        lane.step()
    assert tweet.done()
    assert not book.done()
    assert [len(batch) for batch in lane.method.batches] == [40, 9, 9, 9]


def test_a_long_prompt_blocks_nobody_behind_it():
    lane = new_lane()
    long = [lane.method.job("long", 50) for _ in range(2)]
    for job, _ in long:
        job.tokens = 600
    place(lane, long)
    tweet = place(lane, [lane.method.job("tweet", 3)], 1)
    for _ in range(6):
        lane.step()
        for job, _ in long:
            job.tokens = 600 if job.steps == 50 else 4
    assert tweet.done()


def test_long_requests_take_turns():
    lane = new_lane()
    place(lane, [lane.method.job("book", 1) for _ in range(1000)])
    page = place(lane, [lane.method.job("page", 1) for _ in range(20)], 1)
    lane.step()
    assert page.done()


def test_a_sentence_that_needs_all_the_memory_is_not_starved_by_small_ones():
    lane = new_lane(100)
    place(lane, [lane.method.job("tweet")])
    lane.step()
    big = place(lane, [lane.method.job("big", 2, 100) for _ in range(5)], 1)
    for when in range(2, 40):
        place(lane, [lane.method.job("tweet")], when)
        lane.step()
    assert big.done()
