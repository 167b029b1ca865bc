"""Hands repositories to Ray, and stores what comes back."""

import argparse
import json
import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import ray

from .. import _choices, _native
from . import task
from .output import Output, Repository

RETRIES = 3
# Enough for a cluster to see that it should grow, and few enough to wait on cheaply.
MOST_TASKS = 2000


def listed(options: argparse.Namespace) -> list[Repository]:
    found: dict[str, Repository] = {}
    for row in json.loads(_native.repositories(options.list)):
        address = row["repo"]
        if os.path.exists(address):
            address = os.path.abspath(address)
        since, until = row["since"] or options.since, row["until"] or options.until
        choices = _choices(row["range"] or (), since, until, (), (), None)
        _native.check(choices)
        repository = Repository(address, choices)
        if found.setdefault(repository.name, repository).choices != choices:
            raise _native.Error(f"{repository.name} is listed twice, with two ranges")
    return list(found.values())


def outcomes(
    waiting: list[Repository], plan: task.Plan
) -> Iterator[tuple[Repository, bytes | None, str]]:
    # Ray tries again after a lost worker or node, and after an error, such as git's.
    scan = ray.remote(max_retries=RETRIES, retry_exceptions=True)(task.scan)
    shared, queue = ray.put(plan), waiting[::-1]
    running: dict[ray.ObjectRef, Repository] = {}
    while queue or running:
        while queue and len(running) < MOST_TASKS:
            repository = queue.pop()
            running[scan.remote(repository, shared)] = repository
        [done], _ = ray.wait(list(running))
        try:
            part, reason = ray.get(done)
        except ray.exceptions.RayError as error:
            part, reason = None, str(getattr(error, "cause", error))
        yield running.pop(done), part, reason


def sweep() -> None:
    """Deletes the clones of workers that were killed during their node's last task."""
    scratch = ray.remote(num_cpus=0)(task.scratch)
    on_node = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
    places = [scratch.options(scheduling_strategy=on_node(n, False)) for n in nodes]
    ray.wait([place.remote() for place in places], num_returns=len(nodes), timeout=60)


def run(options: argparse.Namespace, say: Callable[[str], None]) -> int:
    repositories = listed(options)
    fingerprint = _native.Model(options.model).fingerprint
    output = Output(options.out, {"model": fingerprint, "top": options.top})
    waiting = [one for one in repositories if not output.has(one)]
    if waiting:
        bundle = Path(options.model)
        plan = task.Plan(
            options.model,
            bundle.read_bytes() if bundle.is_file() else None,
            fingerprint,
            options.top,
            options.jobs,
            options.timeout,
        )
        ray.init(
            options.address or "local",
            include_dashboard=None if options.address else False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
        for number, (repository, part, reason) in enumerate(outcomes(waiting, plan), 1):
            output.store(repository, part, reason)
            say(f"[{number}/{len(waiting)}] {repository.name}: {reason or 'done'}")
        sweep()

    stored = sum(map(output.has, repositories))
    failed = sum(map(output.has_failed, repositories))
    earlier = len(repositories) - len(waiting)
    say(
        f"Stored {stored} of {len(repositories)} repositories, {earlier} of them earlier;"
        f" {failed} could not be read whole."
    )
    return 2 if stored == 0 else 3 if failed else 0
