"""A method with no model, whose jobs take one step for each word. Faults are put in by the test."""

from fronda.ud.sentence import Sentence

SECRET = "what a user wrote"  # A traceback quotes the source, so the text must not stand where it is raised.


class CountingJob:
    tokens = 4

    def __init__(self, method, name, steps, memory):
        self.method, self.name, self.steps, self.memory = method, name, steps, memory

    def start(self):
        self.method.memory_used += self.memory

    def advance(self, output):
        assert output == self.name
        if self.name == "fails late":
            raise KeyError(SECRET)
        self.steps -= 1
        return None if self.steps else Sentence(self.name)

    def release(self):
        self.method.memory_used -= self.memory


class CountingMethod:
    step_tokens = 256

    def __init__(self, memory=10_000):
        self.memory, self.memory_used, self.batches = memory, 0, []
        self.before = self.probe = lambda *_: None

    def job(self, name, steps=3, memory=10):
        return CountingJob(self, name, steps, memory), steps

    def forward(self, jobs):
        self.before(jobs)
        self.batches.append([job.name for job in jobs])
        return [job.name for job in jobs]
