"""Optimisation: moving things in the fewest steps or the least time."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, permutations

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.plans import cheapest_plan, greedy_cost
from anchor_evals.problems.knots.text import Bilingual, bracketed, listed, series

Bank = tuple[frozenset[int], bool]
"""The times of those who have yet to cross, and whether the lamp is with them."""


@family("optimisation")
def night_bridge(draw: Draw) -> Knot | None:
    """The bridge and the lamp, with pairs who refuse each other."""
    times = sorted(draw.sample(range(1, draw.by_level(21, 26, 31, 41, 51)), draw.by_level(5, 6, 7, 8, 9)))
    # The textbook plans use only the quickest walkers as escorts, and pair the others with their neighbours.
    useful = [(a, b) for a, b in combinations(times, 2) if a in times[:3] or times[times.index(a) + 1] == b]
    refusing = sorted(draw.sample(useful, draw.by_level(2, 4, 7, 10, 13)))
    original, _ = _cross(times, [])
    solution, greedy = _cross(times, refusing)
    if original is None or solution is None:
        return None
    paces, pairs = series(times), bracketed(refusing)
    return Knot(
        Bilingual(
            f"A group of {len(times)} walkers must cross a bridge at night with one lamp. Alone they take "
            f"{paces.en} minutes. They always go over in twos with the lamp, at the slower one's pace. After "
            "each such crossing but the last, any one walker on the far side brings the lamp back alone. "
            "[Any two will cross together|These pairs, named by their times, refuse to cross together: "
            f"{pairs.en}]. What is the least time, in minutes, to get everyone across?",
            f"{len(times)}个人夜里过桥，只有一盏灯。他们单独过桥分别要{paces.zh}分钟。"
            "每次过去都必须是两人带着灯同行，按较慢者的速度走；只要还有人没过桥，就由对岸的任意一人独自把灯送回来。"
            f"[任何两人都愿意同行|以下各对（用各自的过桥时间表示）不肯同行：{pairs.zh}]。"
            "所有人都过桥最少要多少分钟？",
        ),
        original=original,
        solution=solution,
        shortcuts=[greedy, sum(times[1:]) + (len(times) - 2) * times[0]],
    )


def _cross(times: list[int], refusing: list[tuple[int, int]]) -> tuple[Solution | None, int | None]:
    """The best plan, and the greedy plan's time."""
    willing = [(pair[1], frozenset(pair)) for pair in combinations(times, 2) if pair not in refusing]

    def moves(bank: Bank) -> list[tuple[int, Bank]]:
        waiting, has_lamp = bank
        if has_lamp:
            return [(time, (waiting - pair, False)) for time, pair in willing if pair <= waiting]
        return [(time, (waiting | {time}, True)) for time in times if time not in waiting]

    def all_across(bank: Bank) -> bool:
        return not bank[0]

    start = (frozenset(times), True)
    plan = cheapest_plan(start, moves, all_across)
    if plan is None:
        return None, None
    steps = [
        Bilingual(
            "Find the least time needed for each group that could still be waiting, from the smallest "
            "groups up. That gives this plan.",
            "从人少到人多，算出每种尚未过桥的组合最少还要多久，由此得到下面的方案。",
        )
    ]
    before = start[0]
    for time, (waiting, lamp_is_back) in plan:
        if lamp_is_back:
            steps.append(Bilingual(f"Walker {time} returns.", f"{time}分钟的人送灯回来。"))
        else:
            partner = min(before - waiting)
            steps.append(
                Bilingual(f"Walkers {partner} and {time} cross.", f"{partner}分钟和{time}分钟的两人过桥。")
            )
        before = waiting
    what = Bilingual("the time of the slowest walker on each trip", "每一趟中较慢者的用时")
    return total_of([time for time, _ in plan], steps, what), greedy_cost(start, moves, all_across)


PEGS = "ABC"

Stage = tuple[int, str, str, int]
"""A disc, its pegs before and after, and the moves taken. With several moves, the disc's tower goes too."""


@family("optimisation")
def hanoi(draw: Draw) -> Knot | None:
    """The Towers of Hanoi from a scrambled start, with one move banned."""
    discs = draw.by_level(4, 5, 7, 8, 9)
    start = "".join(PEGS[peg] for peg in draw.numbers(discs, 0, 2))
    banned = "".join(draw.sample(PEGS, 2))
    if set(start) != set(PEGS):
        return None
    stages = _gather(start, "C", banned)
    a, b, c = (listed(disc for disc in range(discs, 0, -1) if start[disc - 1] == peg) for peg in PEGS)
    doubling = Bilingual(
        f"The smaller discs all move before the largest and again after it, so {discs} discs take "
        f"2^{discs} - 1 moves.",
        f"最大的圆盘移动前后，其余圆盘都要整体搬一遍，所以{discs}个圆盘要2^{discs} - 1步。",
    )
    return Knot(
        Bilingual(
            f"Pegs A, B and C hold {discs} discs, numbered from 1, the smallest, in order of size. [All "
            f"start on peg A|From bottom to top, peg A holds {a.en}; peg B holds {b.en}; and peg C holds "
            f"{c.en}]. A move takes the top disc of one peg to another, and never puts a larger disc on a "
            f"smaller one. [|No disc may move directly from peg {banned[0]} to peg {banned[1]}, though the "
            "opposite move is allowed. ]What is the least number of moves that brings every disc to peg C?",
            f"A、B、C三根柱子上共有{discs}个圆盘，从1号起由小到大编号。[开始时它们都在A柱上|"
            f"开始时从下到上，A柱上是{a.zh}号，B柱上是{b.zh}号，C柱上是{c.zh}号]。"
            "每步把一根柱子最上面的圆盘移到另一根柱子上，大盘不能压在小盘上。"
            f"[|任何圆盘都不能从{banned[0]}柱直接移到{banned[1]}柱，但反方向可以。]把所有圆盘都移到C柱上，最少要多少步？",
        ),
        original=Solution(2**discs - 1, [doubling], Bilingual("That is {} moves.", "也就是{}步。"), parts=1),
        solution=total_of(
            [moves for *_, moves in stages],
            list(_hanoi_steps(discs, banned, stages)),
            Bilingual("the moves of all these stages", "各阶段的步数"),
        ),
        shortcuts=[_moves_in(_gather(start, "C", banned=""))],
    )


@cache
def _gather(pegs: str, goal: str, banned: str) -> tuple[Stage, ...]:
    """The shortest way to `goal` for discs that stand on `pegs`, the smallest first.

    The largest never revisits a peg, so it goes straight to the goal or by way of the spare peg.
    """
    if not pegs:
        return ()
    disc, smaller, source = len(pegs), pegs[:-1], pegs[-1]
    if source == goal:
        return _gather(smaller, goal, banned)
    spare = PEGS.replace(source, "").replace(goal, "")

    def tower(origin: str, end: str) -> tuple[Stage, ...]:
        moves = _moves_in(_gather(origin * (disc - 1), end, banned))
        return ((disc - 1, origin, end, moves),) if moves else ()

    ways = []
    if banned != source + goal:
        ways.append((*_gather(smaller, spare, banned), (disc, source, goal, 1), *tower(spare, goal)))
    if banned not in (source + spare, spare + goal):
        to_spare = (*_gather(smaller, goal, banned), (disc, source, spare, 1))
        ways.append((*to_spare, *tower(goal, source), (disc, spare, goal, 1), *tower(source, goal)))
    return min(ways, key=_moves_in)


def _moves_in(stages: tuple[Stage, ...]) -> int:
    return sum(moves for *_, moves in stages)


def _hanoi_steps(discs: int, banned: str, stages: tuple[Stage, ...]) -> Iterator[Bilingual]:
    yield Bilingual(
        "The largest disc of a tower goes straight to its goal or by way of the spare peg, so the moves for "
        "each height follow from the height before.",
        "一摞中最大的圆盘要么直达，要么经第三根柱子中转，所以每种高度的步数都能由矮一层的推出。",
    )
    for origin, end in permutations(PEGS, 2):
        costs = listed(_moves_in(_gather(origin * height, end, banned)) for height in range(1, discs))
        yield Bilingual(
            f"From {origin} to {end}, by height: {costs.en}.", f"从{origin}到{end}，按高度依次是{costs.zh}。"
        )
    yield Bilingual(
        "Choosing the shorter way for each disc of the scrambled start gives these stages.",
        "对初始状态中的每个圆盘都选较短的走法，得到以下各阶段。",
    )
    for disc, origin, end, moves in stages:
        if moves == 1:
            yield Bilingual(
                f"Disc {disc} moves from {origin} to {end}.", f"{disc}号盘从{origin}到{end}，1步。"
            )
        else:
            yield Bilingual(
                f"The tower of height {disc} takes {moves} moves from {origin} to {end}.",
                f"高度为{disc}的一摞从{origin}到{end}，{moves}步。",
            )
