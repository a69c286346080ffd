"""The assignment problem in exact arithmetic, by shortest augmenting paths."""

from blackwell_exact.model.matrix import IntRows


def cheapest_assignment(costs: IntRows) -> tuple[list[int], list[int]]:
    """A column for each row of a square table, and tolls >= 0 on the columns that prove it.

    Each row's column is its cheapest once the tolls are added to the costs.
    """
    n = len(costs)
    tolls, owners = [0] * n, dict[int, int]()
    for start in range(n):
        distance = [cost + toll for cost, toll in zip(costs[start], tolls)]
        before: list[int | None] = [None] * n  # the column whose owner would move to this one
        waiting, reached = list(range(n)), []
        while (y := min(waiting, key=distance.__getitem__)) in owners:
            waiting.remove(y)
            reached.append(y)
            row = costs[owners[y]]
            base = distance[y] - row[y] - tolls[y]
            for z in waiting:
                if (via := base + row[z] + tolls[z]) < distance[z]:
                    distance[z], before[z] = via, y
        for z in reached:
            tolls[z] += distance[y] - distance[z]
        while (previous := before[y]) is not None:
            owners[y], y = owners[previous], previous
        owners[y] = start
    return sorted(owners, key=owners.__getitem__), tolls
