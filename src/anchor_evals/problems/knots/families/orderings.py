"""Optimisation: doing things in the best order."""

from fractions import Fraction
from functools import cache
from itertools import accumulate

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.text import Bilingual, bracketed, series

Merge = tuple[int, int]


@family("optimisation")
def merging_piles(draw: Draw) -> Knot:
    """Huffman's merging, where only neighbours may merge."""
    piles = draw.numbers(draw.by_level(6, 8, 11, 14, 18), 2, draw.by_level(20, 30, 40, 50, 60))
    weights = series(piles)
    return Knot(
        Bilingual(
            f"Piles of sand stand in a straight row and weigh, from left to right, {weights.en} kg. A step "
            "merges [any two piles|two neighbouring piles] into one, which takes their place in the row, and "
            "costs as many coins as the new pile weighs in kg. What is the least total cost of merging "
            "them all into a single pile?",
            f"几堆沙子排成一行，从左到右分别重{weights.zh}千克。每步把[任意|相邻的]两堆合成一堆，新堆留在原处，"
            "新堆重多少千克，这一步就花多少元。把它们全部合成一堆，最少共花多少元？",
        ),
        original=_merging(
            _lightest_first(piles, neighbours_only=False),
            Bilingual("Always merge the two lightest piles.", "每次都合并最轻的两堆。"),
        ),
        solution=_merging(
            _best_merges(piles),
            Bilingual(
                "Find the best last merge for every stretch of the row, from the shortest up. That gives "
                "this order.",
                "从短到长，为每一段沙堆找出最省的最后一次合并，由此得到下面的顺序。",
            ),
        ),
        shortcuts=[sum(map(sum, _lightest_first(piles, neighbours_only=True)))],
    )


def _lightest_first(piles: list[int], *, neighbours_only: bool) -> list[Merge]:
    row, merges = list(piles), []
    while len(row) > 1:
        if not neighbours_only:
            row.sort()
        place = min(range(len(row) - 1), key=lambda left: row[left] + row[left + 1])
        merges.append((row[place], row[place + 1]))
        row[place : place + 2] = [sum(merges[-1])]
    return merges


def _best_merges(piles: list[int]) -> list[Merge]:
    @cache
    def best(start: int, stop: int) -> tuple[int, int]:
        """The least cost of merging this slice, and where its last two piles meet."""
        if stop - start == 1:
            return 0, start
        cost, cut = min((best(start, cut)[0] + best(cut, stop)[0], cut) for cut in range(start + 1, stop))
        return cost + sum(piles[start:stop]), cut

    def merges(start: int, stop: int) -> list[Merge]:
        if stop - start == 1:
            return []
        _, cut = best(start, stop)
        return [*merges(start, cut), *merges(cut, stop), (sum(piles[start:cut]), sum(piles[cut:stop]))]

    return merges(0, len(piles))


def _merging(merges: list[Merge], method: Bilingual) -> Solution:
    steps = [Bilingual(f"Merge {a} and {b} for {a + b}.", f"合并{a}和{b}，花{a + b}元。") for a, b in merges]
    costs = [a + b for a, b in merges]
    return total_of(costs, [method, *steps], Bilingual("the costs of all the merges", "各次合并的花费"))


@family("optimisation")
def tap_queue(draw: Draw) -> Knot:
    """The queue at a tap, where each household keeps its own order."""
    households = [
        draw.numbers(draw.between(*draw.by_level((2, 3), (2, 4), (3, 4), (3, 5), (4, 6))), 1, 25)
        for _ in range(draw.by_level(2, 3, 4, 5, 5))
    ]
    runs = [run for household in households for run in _quickest_runs(household)]
    # The sort is stable and a household's runs never get quicker, so each household stays in order.
    runs.sort(key=_mean)
    times, ranked = bracketed(households), bracketed(runs)
    return Knot(
        Bilingual(
            "Several households arrive together at a tap that fills one bucket at a time, without a break. "
            "Each person has one bucket. These are the minutes that they need, with one bracket for each "
            f"household: {times.en}. [People may go in any order|The members of a household must go in the "
            "order listed, though other people may go between them]. A person's time runs from the arrival "
            "until their own bucket is full. What is the least possible sum of everyone's times, in minutes?",
            "几户人家同时来到一个水龙头前，每人接一桶水，一桶接满才能接下一桶。各人接水所需的分钟数如下，"
            f"每个括号是一户：{times.zh}。[接水的顺序可以任意安排|同一户的人必须按所列的先后顺序接水，"
            "但中间可以插入别人]。每人的用时从到达时算起，到自己的桶接满为止。所有人的用时之和最少是多少分钟？",
        ),
        original=_queue(
            sorted(time for household in households for time in household),
            Bilingual("The quickest go first.", "接得快的人先接。"),
        ),
        solution=_queue(
            [time for run in runs for time in run],
            Bilingual(
                "From the front of each household, keep cutting off the run with the lowest mean time. Then "
                f"serve the runs in order of their means: {ranked.en}.",
                f"从每户的最前面起，反复切下平均用时最短的一段，再按平均用时从短到长安排各段：{ranked.zh}。",
            ),
        ),
        shortcuts=[
            sum(accumulate(_quickest_next(households))),
            sum(accumulate(time for household in sorted(households, key=_mean) for time in household)),
        ],
    )


def _mean(times: list[int]) -> Fraction:
    return Fraction(sum(times), len(times))


def _quickest_runs(household: list[int]) -> list[list[int]]:
    if not household:
        return []
    run = min((household[:length] for length in range(1, len(household) + 1)), key=_mean)
    return [run, *_quickest_runs(household[len(run) :])]


def _quickest_next(households: list[list[int]]) -> list[int]:
    waiting, order = [list(household) for household in households], []
    while any(waiting):
        order.append(min(filter(None, waiting), key=lambda household: household[0]).pop(0))
    return order


def _queue(order: list[int], method: Bilingual) -> Solution:
    finishes = list(accumulate(order))
    steps = [
        Bilingual(
            f"The {time}-minute bucket is full at {finish}.", f"需{time}分钟的一桶在第{finish}分钟末接满。"
        )
        for time, finish in zip(order, finishes, strict=True)
    ]
    return total_of(finishes, [method, *steps], Bilingual("all the finishing times", "各人接满的时刻"))
