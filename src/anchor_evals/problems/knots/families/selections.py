"""Optimisation: choices that can no longer be made one at a time."""

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.plans import cheapest_plan, greedy_cost
from anchor_evals.problems.knots.text import Bilingual, bracketed

Sack = tuple[int, int]
"""Its weight and its value."""


@family("optimisation")
def knapsack(draw: Draw) -> Knot:
    """Loading the dearest goods first, where sacks cannot be opened."""
    weights = draw.sample(range(3, draw.by_level(16, 22, 30, 40, 50)), draw.by_level(7, 10, 14, 18, 24))
    sacks = [(weight, weight * draw.between(11, 19)) for weight in weights]
    limit = sum(weights) * draw.between(45, 60) // 100
    dearest_first = sorted(sacks, key=lambda sack: -sack[1] // sack[0])
    portions, room = [], limit
    for weight, value in dearest_first:
        if room:
            taken = min(weight, room)
            portions.append((taken, value // weight * taken))
            room -= taken
    goods = bracketed(sacks)
    return Knot(
        Bilingual(
            f"A trader's mule can carry at most {limit} kg. She has one each of these sacks of spice, given "
            f"as (weight in kg, value in coins): {goods.en}. She [may take part of a sack, for that share of "
            "its value|must take each sack whole or leave it]. What is the greatest value, in coins, that "
            "the mule can carry in one load?",
            f"商人的骡子最多能驮{limit}千克。她有以下香料各一袋，括号里依次是重量（千克）和价值（元）：{goods.zh}。"
            "每袋香料[可以只带一部分，价值按比例计算|只能整袋带上或整袋留下]。骡子一次最多能驮价值多少元的香料？",
        ),
        original=_loading(
            portions, Bilingual("Load the dearest spice per kg first.", "先装每千克最贵的香料。")
        ),
        solution=_loading(
            _best_load(sacks, limit),
            Bilingual(
                "Find the best load for every weight, bringing in one sack at a time. That gives this load.",
                "每次多考虑一袋，求出每种重量下最值钱的装法，由此得到下面的方案。",
            ),
        ),
        shortcuts=[
            _value_in_order(dearest_first, limit),
            _value_in_order(sorted(sacks, key=lambda sack: -sack[1]), limit),
            _value_in_order(sorted(sacks), limit),
        ],
    )


def _best_load(sacks: list[Sack], limit: int) -> list[Sack]:
    best: list[tuple[int, tuple[Sack, ...]]] = [(0, ())] * (limit + 1)
    for weight, value in sacks:
        for room in range(limit, weight - 1, -1):
            worth, load = best[room - weight]
            if worth + value > best[room][0]:
                best[room] = (worth + value, (*load, (weight, value)))
    return list(best[limit][1])


def _value_in_order(sacks: list[Sack], room: int) -> int:
    total = 0
    for weight, value in sacks:
        if weight <= room:
            room -= weight
            total += value
    return total


def _loading(load: list[Sack], method: Bilingual) -> Solution:
    steps = [Bilingual(f"Take {kg} kg worth {value}.", f"装{kg}千克，值{value}元。") for kg, value in load]
    return total_of(
        [value for _, value in load], [method, *steps], Bilingual("all these values", "各份的价值")
    )


@family("optimisation")
def job_sharing(draw: Draw) -> Knot | None:
    """Giving each job to the cheapest worker, where a worker can take only one."""
    count = draw.by_level(4, 5, 7, 8, 9)
    # Some workers are cheap at every job, so that the jobs compete for them.
    rates = draw.numbers(count, 5, 30)
    fees = [[rate + draw.between(0, 30) for rate in rates] for _ in range(count)]

    def moves(busy: frozenset[int]) -> list[tuple[int, frozenset[int]]]:
        return [(fee, busy | {worker}) for worker, fee in enumerate(fees[len(busy)]) if worker not in busy]

    def all_given(busy: frozenset[int]) -> bool:
        return len(busy) == count

    nobody: frozenset[int] = frozenset()
    plan = cheapest_plan(nobody, moves, all_given)
    if plan is None:
        return None
    workers: list[int] = []
    before = nobody
    for _, busy in plan:
        workers.extend(busy - before)
        before = busy
    table = bracketed(fees)
    return Knot(
        Bilingual(
            f"There are {count} jobs and as many workers. Each bracket is one job, and lists the fee that "
            f"each worker asks for it, with the workers always in the same order: {table.en}. Every job goes "
            "to one worker, and a worker may take [any number of jobs|only one job]. What is the least "
            "possible total of the fees?",
            f"有{count}项工作和同样多的工人。下面每个括号是一项工作，列出各位工人对它的要价，工人的顺序都相同：{table.zh}。"
            "每项工作都要交给一位工人，每位工人[可以承担任意多项|只能承担一项]。总费用最少是多少？",
        ),
        original=_hiring(
            fees,
            [job.index(min(job)) for job in fees],
            Bilingual("Give each job to whoever asks least.", "每项工作都交给要价最低的人。"),
        ),
        solution=_hiring(
            fees,
            workers,
            Bilingual(
                "For each set of workers, find the least cost of as many jobs from the end of the list. That "
                "gives this sharing.",
                "对每一组工人，求出他们承担最后同样多项工作的最低费用，由此得到下面的分配。",
            ),
        ),
        shortcuts=[greedy_cost(nobody, moves, all_given), _lowest_fees_first(fees)],
    )


def _lowest_fees_first(fees: list[list[int]]) -> int:
    offers = [(fee, job, worker) for job, asked in enumerate(fees) for worker, fee in enumerate(asked)]
    total = 0
    while offers:
        fee, job, worker = min(offers)
        total += fee
        offers = [offer for offer in offers if offer[1] != job and offer[2] != worker]
    return total


def _hiring(fees: list[list[int]], workers: list[int], method: Bilingual) -> Solution:
    paid = [job[worker] for job, worker in zip(fees, workers, strict=True)]
    steps = [
        Bilingual(
            f"Job {job} goes to worker {worker + 1} for {fee}.", f"第{job}项交给第{worker + 1}位，费用{fee}。"
        )
        for job, (worker, fee) in enumerate(zip(workers, paid, strict=True), 1)
    ]
    return total_of(paid, [method, *steps], Bilingual("the fees for all the jobs", "各项工作的费用"))


@family("optimisation")
def number_triangle(draw: Draw) -> Knot | None:
    """The least number from each row, where the numbers must form a path."""
    rows = [draw.numbers(length, 10, 99) for length in range(1, draw.by_level(5, 8, 11, 14, 17) + 1)]

    def moves(spot: tuple[int, int]) -> list[tuple[int, tuple[int, int]]]:
        row, place = spot
        return [(rows[row + 1][below], (row + 1, below)) for below in (place, place + 1)]

    def at_bottom(spot: tuple[int, int]) -> bool:
        return spot[0] == len(rows) - 1

    plan, greedy = cheapest_plan((0, 0), moves, at_bottom), greedy_cost((0, 0), moves, at_bottom)
    if plan is None or greedy is None:
        return None
    triangle = bracketed(rows)
    return Knot(
        Bilingual(
            f"A triangle of numbers has these rows, from the top down: {triangle.en}. You go from the top "
            "to the bottom, picking one number in each row. After the k-th number of a row you may pick [any "
            "number|only the k-th or the (k + 1)-th number] of the next row. What is the smallest possible "
            "sum of the numbers picked?",
            f"一个数字三角形从上到下的各行是：{triangle.zh}。从顶行走到底行，每行取一个数。取了某行的第k个数之后，"
            "[可以取下一行的任意一个数|只能取下一行的第k个或第k + 1个数]。所取各数之和最小是多少？",
        ),
        original=_picking(
            rows,
            [row.index(min(row)) for row in rows],
            Bilingual("Pick the smallest number in each row.", "每行都取最小的数。"),
        ),
        solution=_picking(
            rows,
            [0, *(place for _, (_, place) in plan)],
            Bilingual(
                "From the bottom row up, note for each number which of the two below it leads to the smaller "
                "sum. Then follow those notes down from the top.",
                "自下而上，记下每个数往下走哪一边的和更小，再从顶行按记录往下走。",
            ),
        ),
        shortcuts=[rows[0][0] + greedy],
    )


def _picking(rows: list[list[int]], places: list[int], method: Bilingual) -> Solution:
    picked = [row[place] for row, place in zip(rows, places, strict=True)]
    steps = [
        Bilingual(
            f"In row {row}, pick {number} at place {place + 1}.", f"第{row}行取{number}，是第{place + 1}个。"
        )
        for row, (number, place) in enumerate(zip(picked, places, strict=True), 1)
    ]
    return total_of(picked, [method, *steps], Bilingual("the numbers picked", "所取的各数"))
