"""The maximum spanning arborescence of a dense graph (Chu and Liu, 1965; Edmonds, 1967)."""

from typing import NamedTuple

import numpy as np


class _Contraction(NamedTuple):
    """A cycle that was merged into its first node, and what is needed to expand it again."""

    nodes: np.ndarray
    heads: np.ndarray
    entries: np.ndarray
    """For each head outside, the index of the node that is the best to attach to it."""
    exits: np.ndarray
    """For each dependent outside, the index of the node that is its best head."""


def chu_liu_edmonds(scores: np.ndarray) -> np.ndarray:
    """The best head of each word, with no cycle and any number of roots. `scores` is [words, 1 + words].

    It follows each word's best heads upwards and contracts a cycle as soon as it meets one, so it takes quadratic
    time. A trained model's best heads mostly form a tree already, and then the scores are not even copied.
    """
    heads: list[int] = [0, *scores.argmax(1).tolist()]
    graph, contractions, rooted = None, list[_Contraction](), {0}
    for node in range(1, len(heads)):
        path = list[int]()
        while node not in rooted:
            if node in path:
                graph = _square(scores) if graph is None else graph
                start = path.index(node)
                contractions.append(_contract(graph, heads, path[start:]))
                del path[start:]
            path.append(node)
            node = heads[node]
        rooted.update(path)
    found = np.array(heads)
    for nodes, inner_heads, entries, exits in reversed(contractions):
        head, dependents = found[nodes[0]], found == nodes[0]
        found[dependents] = nodes[exits[dependents]]
        found[nodes] = inner_heads
        found[nodes[entries[head]]] = head
    return found[1:]


def _square(scores: np.ndarray) -> np.ndarray:
    graph = np.zeros((len(scores) + 1,) * 2)
    graph[1:] = scores
    return graph


def _contract(graph: np.ndarray, heads: list[int], cycle: list[int]) -> _Contraction:
    """Merge the cycle into its first node, in place. Its other nodes lose their dependents and hang from the root."""
    first, members = cycle[0], set(cycle)
    nodes, inner_heads = np.array(cycle), np.array([heads[node] for node in cycle])
    entering = graph[nodes] - graph[nodes, inner_heads][:, None]
    leaving = graph[:, nodes]
    graph[first] = entering.max(0)
    graph[:, nodes] = -np.inf
    graph[:, first] = leaving.max(1)
    graph[first, first] = -np.inf
    heads[:] = [first if head in members else head for head in heads]
    for node in cycle:
        heads[node] = 0
    heads[first] = int(graph[first].argmax())
    return _Contraction(nodes, inner_heads, entering.argmax(0), leaving.argmax(1))
