"""Counts that lose their formula."""

from collections.abc import Sequence
from itertools import product
from math import comb

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.text import Bilingual, bracketed, listed, series, stretches

Junction = tuple[int, int]


@family("counting")
def street_routes(draw: Draw) -> Knot:
    """Routes across a grid, with junctions closed."""
    east, north = draw.size(4, 6, 8, 10, 13), draw.size(4, 6, 8, 10, 13)
    junctions = [(x, y) for x in range(east + 1) for y in range(north + 1) if 1 < x + y < east + north - 1]
    closed = sorted(draw.sample(junctions, draw.by_level(2, 4, 8, 12, 18)))
    blocks, places = east + north, bracketed(closed)
    every_route = comb(blocks, east)
    choice = Bilingual(
        f"A route is a choice of which {east} of its {blocks} blocks go east.",
        f"一条路线共{blocks}段，只需选出其中向东的{east}段。",
    )
    through_each = [comb(x + y, x) * comb(blocks - x - y, east - x) for x, y in closed]
    return Knot(
        Bilingual(
            "A town's streets form a square grid. Junction (x, y) lies x blocks east and y blocks north of "
            f"junction (0, 0), where a courier starts. She must reach junction ({east}, {north}), going one "
            "block east or one block north at each step. [Every junction is open|She cannot enter these "
            f"closed junctions: {places.en}]. How many different routes can she take?",
            "某镇的街道是方格网，路口（x，y）在起点（0，0）以东x个街区、以北y个街区处。"
            f"快递员要从起点走到路口（{east}，{north}），每步只能向东或向北走一个街区。"
            f"[所有路口都可以通行|以下路口已封闭，不能经过：{places.zh}]。她共有多少条不同的路线？",
        ),
        original=Solution(
            every_route, [choice], Bilingual("There are {} such choices.", "共有{}种选法。"), parts=1
        ),
        solution=_routes_by_midpoint(east, north, closed),
        shortcuts=[every_route - sum(through_each)],
    )


def _routes_by_midpoint(east: int, north: int, closed: list[Junction]) -> Solution:
    open_junctions = set(product(range(east + 1), range(north + 1))) - set(closed)

    def spread(start: Junction, direction: int, blocks: int) -> dict[Junction, int]:
        routes = {start: 1}
        for _ in range(blocks):
            reached: dict[Junction, int] = {}
            for (x, y), ways in routes.items():
                for after in open_junctions & {(x + direction, y), (x, y + direction)}:
                    reached[after] = reached.get(after, 0) + ways
            routes = dict(sorted(reached.items()))
            counts = listed(routes.values())
            steps.append(Bilingual(f"One block on: {counts.en}.", f"再走一步：{counts.zh}。"))
        return routes

    halfway = (east + north) // 2
    steps = [
        Bilingual(
            "Count the routes from the start to each junction within reach, listed from west to east.",
            "从起点出发，按由西向东的顺序列出到各个可达路口的路线数。",
        )
    ]
    outward = spread((0, 0), 1, halfway)
    steps.append(Bilingual("Do the same backwards from the finish.", "再从终点倒着同样数。"))
    backward = spread((east, north), -1, east + north - halfway)
    parts = []
    for x, y in sorted(outward.keys() & backward.keys()):
        parts.append(outward[x, y] * backward[x, y])
        routes = f"{outward[x, y]} × {backward[x, y]} = {parts[-1]}"
        steps.append(Bilingual(f"Through ({x}, {y}): {routes}.", f"经过（{x}，{y}）的：{routes}。"))
    return total_of(
        parts, steps, Bilingual("the routes through each halfway junction", "经过各个中途路口的路线数")
    )


@family("counting")
def odd_dice(draw: Draw) -> Knot:
    """A total on several dice, each with faces of its own."""
    count = draw.by_level(3, 4, 5, 6, 8)
    dice = [sorted(draw.numbers(6, 1, 9)) for _ in range(count)]
    total = draw.between(4 * count, 5 * count)
    faces, die = bracketed(dice), Bilingual("die", "颗骰子")
    return Knot(
        Bilingual(
            f"You roll {count} fair six-sided dice of different colours. [The faces of each die show 1 to "
            f"6|Their faces, with one bracket for each die, show {faces.en}]. Of the {6**count} equally "
            f"likely ways in which the faces can land, how many give a total of {total}?",
            f"掷{count}颗颜色不同的均匀六面骰子，[每颗骰子各面的点数都是1到6|"
            f"各面的点数如下，每个括号是一颗骰子：{faces.zh}]。"
            f"按朝上的面来区分，共有{6**count}种等可能的结果，其中点数之和为{total}的有多少种？",
        ),
        original=_ways_to_total(total, [range(1, 7)] * count, die),
        solution=_ways_to_total(total, dice, die),
        shortcuts=[_ways_to_total(total, [sorted(set(faces)) for faces in dice], die).answer],
    )


@family("counting")
def postage(draw: Draw) -> Knot:
    """Making up an amount, with only so many of each stamp."""
    values = sorted(draw.sample(range(1, draw.by_level(6, 8, 10, 12, 14)), draw.by_level(3, 4, 5, 6, 7)))
    stocks = draw.numbers(len(values), *draw.by_level((4, 12), (3, 6), (3, 6), (3, 6), (3, 6)))
    limited = [range(0, value * stock + 1, value) for value, stock in zip(values, stocks, strict=True)]
    amount = sum(choices[-1] for choices in limited) * draw.between(35, 50) // 100
    unlimited = [range(0, amount + 1, value) for value in values]
    worth, held, kind = series(values), series(stocks), Bilingual("kind of stamp", "种邮票")
    return Knot(
        Bilingual(
            f"You have stamps worth {worth.en} cents. [You have as many of each as you like|In the same "
            f"order, you have only {held.en} of them]. Stamps of one value are all alike, their order does "
            f"not matter, and you need not use every value. In how many ways can you make up {amount} cents?",
            f"你有面值为{worth.zh}分的邮票，[每种都要多少有多少|但各种依次只有{held.zh}枚]。"
            f"面值相同的邮票没有区别，不计顺序，也不必每种都用。正好凑出{amount}分共有多少种方法？",
        ),
        original=_ways_to_total(amount, unlimited, kind),
        solution=_ways_to_total(amount, limited, kind),
        shortcuts=[_ways_to_total(amount, [*unlimited[:-1], limited[-1]], kind).answer],
    )


def _ways_to_total(total: int, sources: Sequence[Sequence[int]], source: Bilingual) -> Solution:
    """The ways to pick one amount from each source so that they come to `total`."""
    steps = [
        Bilingual(
            f"List the ways to make each amount from 0 to {total}, taking in one {source.en} at a time.",
            f"每次多考虑一{source.zh}，列出凑成0到{total}各数的方法数。",
        )
    ]
    ways = [1] + [0] * total
    for used, amounts in enumerate(sources[:-1], 1):
        ways = [
            sum([ways[goal - amount] for amount in amounts if amount <= goal]) for goal in range(total + 1)
        ]
        row = listed(ways)
        steps.append(Bilingual(f"With the first {used}: {row.en}.", f"用前{used}{source.zh}：{row.zh}。"))
    parts = []
    for amount in sources[-1]:
        if amount <= total:
            rest = total - amount
            parts.append(ways[rest])
            steps.append(
                Bilingual(
                    f"If the last {source.en} gives {amount}, the ways to make {rest} number {ways[rest]}.",
                    f"若最后一{source.zh}占{amount}，其余凑成{rest}有{ways[rest]}种。",
                )
            )
    return total_of(parts, steps, Bilingual("the ways in all these cases", "各种情形的方法数"))


@family("counting")
def skipped_sum(draw: Draw) -> Knot:
    """Gauss's sum, with the numbers of a counting game left out."""
    last, digit = draw.size(32, 64, 140, 280, 520), draw.between(2, 9)
    divisors = sorted(draw.sample(range(3, 14), draw.by_level(1, 2, 2, 3, 3)))
    with_digit = {number for number in range(1, last + 1) if str(digit) in str(number)}
    multiples = [range(divisor, last + 1, divisor) for divisor in divisors]
    skipped = with_digit.union(*multiples)
    parts, steps = [], [Bilingual("Take the numbers a stretch at a time.", "分段计算。")]
    for stretch in stretches(last, draw.by_level(10, 10, 20, 20, 40)):
        low, high, gone = stretch[0], stretch[-1], listed(sorted(skipped.intersection(stretch)))
        parts.append(sum(set(stretch) - skipped))
        steps.append(
            Bilingual(
                f"From {low} to {high} she skips {gone.en}, and the rest come to {parts[-1]}.",
                f"{low}到{high}中跳过的：{gone.zh}；其余的和是{parts[-1]}。",
            )
        )
    everything = last * (last + 1) // 2
    pairing = Bilingual(
        f"Written forwards and backwards, the numbers make {last} pairs that each come to {last + 1}.",
        f"把这些数正着、倒着各写一遍，可配成{last}对，每对的和是{last + 1}。",
    )
    either = Bilingual(" or of ".join(map(str, divisors)), "或".join(map(str, divisors)))
    return Knot(
        Bilingual(
            f"A pupil writes down the whole numbers from 1 to {last}, [skipping none|skipping every number "
            f"that contains the digit {digit} and also every multiple of {either.en}]. What is the sum of "
            "the numbers that she writes?",
            f"一名学生依次写下1到{last}的整数，[一个也不跳过|但凡是含有数字{digit}的数都跳过，"
            f"凡是{either.zh}的倍数也都跳过]。她写下的所有数之和是多少？",
        ),
        original=Solution(
            everything, [pairing], Bilingual("Half of their total is {}.", "总和的一半是{}。"), parts=1
        ),
        solution=total_of(parts, steps, Bilingual("the sums of all the stretches", "各段的和")),
        shortcuts=[everything - sum(with_digit) - sum(map(sum, multiples))],
    )
