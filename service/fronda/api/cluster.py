"""The same app as a Ray Serve deployment: `serve run fronda.api.cluster:build max_replicas=8`."""

from typing import Any

from ray import serve

from fronda.api.app import App
from fronda.api.server import start
from fronda.settings import Settings


@serve.ingress()
class Replica:
    """A Ray Serve replica, which loads its own copy of the models and serves the app."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._fronda = start(Settings.read(**settings))

    def __serve_build_asgi_app__(self) -> App:
        return self._fronda

    def check_health(self) -> None:
        """Ray replaces a replica whose engine is dead or stuck."""
        if fault := self._fronda.state.dispatcher.pipeline.engine.fault:
            raise RuntimeError(fault)


def build(arguments: dict[str, Any]) -> serve.Application:
    """`gpus` and `cpus` are for each replica. The `FRONDA_*` settings are read here, and sent to them all."""
    options = {"min_replicas": 1, "max_replicas": 4, "target_requests": 32, "gpus": 1, "cpus": 2}
    if unknown := arguments.keys() - options.keys():
        raise ValueError(f"unknown argument {unknown.pop()}; use {', '.join(options)}")
    options |= arguments
    settings = Settings.read()
    deployment = serve.deployment(
        name="fronda",
        ray_actor_options={"num_gpus": float(options["gpus"]), "num_cpus": float(options["cpus"])},
        autoscaling_config={
            "min_replicas": int(options["min_replicas"]),
            "max_replicas": int(options["max_replicas"]),
            "target_ongoing_requests": float(options["target_requests"]),
        },
        max_ongoing_requests=1024,  # Ray's default of 5 would starve the batches; our own queue is the bound.
        graceful_shutdown_timeout_s=settings.drain_seconds,
        logging_config={"enable_access_log": False},
    )
    return deployment(Replica).bind(dict(settings))
