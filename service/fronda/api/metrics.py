"""The Prometheus metrics. Every label's values come from a fixed set, and none from a request."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fronda.api.errors import KINDS
from fronda.engine.engine import Engine
from fronda.engine.runner import Listener

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 60, 120, 300, 600)
_SIZES = tuple(2**power for power in range(12))

_GAUGES = {
    "waiting": ("fronda_sentences_waiting", "Sentences in the queue."),
    "running": ("fronda_sentences_running", "Sentences that are being parsed."),
    "queue_use": ("fronda_queue_use_ratio", "The share of the queue's room for work that is taken."),
    "cache_use": ("fronda_cache_use_ratio", "The share of the KV cache's slots that are in use."),
}


class Metrics(Listener):
    """The service's Prometheus metrics, which the access log and the engine update."""

    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def histogram(name: str, help: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(name, help, [*labels, "model"], "fronda", registry=registry, buckets=buckets)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(name, help, labels, "fronda", registry=registry)

        self.latency = histogram(
            "request_duration_seconds", "From request to answer.", _SECONDS, "endpoint", "status"
        )
        self._wait = histogram(
            "queue_wait_seconds", "From a sentence's admission to its first step.", _SECONDS
        )
        self._step = histogram("step_duration_seconds", "One forward pass, with its decoding.", _SECONDS)
        self._batch = histogram("batch_sentences", "Sentences in a step.", _SIZES)
        self._words = counter("words", "Words parsed.", "model")
        self._read = counter("input_tokens", "Tokens of input that the model read.", "model")
        self._generated = counter("generated_tokens", "Tokens of trees, over all beams.", "model")
        self.refusals = counter("refusals", "Requests that got an error, or whose client left.", "reason")
        for reason in ("client_left", *(kind.reason for kind in KINDS.values())):
            self.refusals.labels(reason)

    def watch(self, engine: Engine) -> None:
        """Add the engine's gauges, and start each model's series at zero so that a rate counts the first request."""
        self.registry.register(_Gauges(engine))
        for model in engine.load():
            self.latency.labels("/parse", "200", model)
            for metric in (self._wait, self._step, self._batch, self._words, self._read, self._generated):
                metric.labels(model)

    def started(self, model: str, waited: float) -> None:
        self._wait.labels(model).observe(waited)

    def stepped(self, model: str, sentences: int, read: int, generated: int, seconds: float) -> None:
        self._batch.labels(model).observe(sentences)
        self._step.labels(model).observe(seconds)
        self._read.labels(model).inc(read)
        self._generated.labels(model).inc(generated)

    def finished(self, model: str, words: int) -> None:
        self._words.labels(model).inc(words)


class _Gauges(Collector):
    """A collector that reads the engine's load at each scrape."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily(
            "fronda_engine_up", "1 unless the engine is dead or stuck.", not self._engine.fault
        )
        loads = self._engine.load()
        for field, (name, help) in _GAUGES.items():
            family = GaugeMetricFamily(name, help, labels=["model"])
            for model, load in loads.items():
                family.add_metric([model], getattr(load, field))
            yield family
