"""Processes that have to be followed step by step."""

from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import cycle
from math import isqrt

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.text import Bilingual, added, listed, series, stretches


@family("process")
def counting_out(draw: Draw) -> Knot:
    """Josephus's circle, with a count that changes."""
    first = draw.between(11, 99)
    children = range(first, first + draw.size(14, 22, 36, 60, 96))
    targets = draw.sample(range(2, draw.by_level(7, 8, 10, 12, 14)), draw.by_level(3, 3, 4, 4, 5))
    in_turn = series(targets)
    return Knot(
        Bilingual(
            f"Children numbered {first} to {children[-1]} stand in a circle, in clockwise order. They count "
            f"off clockwise, with child {first} saying 1, and whoever says the target leaves the circle. "
            "The next child still in the circle then starts a new count from 1. "
            f"[The target is always {targets[0]}|The target changes with each count: it is {in_turn.en} in "
            "turn, and then this list repeats]. What is the number of the last child left?",
            f"编号为{first}到{children[-1]}的孩子按顺时针方向依次围成一圈。{first}号孩子先报1，大家顺时针报数，"
            "报到目标数的孩子出圈，"
            "圈里的下一个孩子再从1开始重新报数。"
            f"[目标数始终是{targets[0]}|目标数每出圈一人就换一次，依次是{in_turn.zh}，如此循环]。"
            "最后留在圈里的孩子是几号？",
        ),
        original=_count_out(children, targets[:1]),
        solution=_count_out(children, targets),
        shortcuts=[_count_out(children, [target]).answer for target in targets[1:]],
        possible=children,
    )


def _count_out(children: range, targets: list[int]) -> Solution:
    circle, place, upcoming = list(children), 0, cycle(targets)
    runs: list[list[int]] = []
    while len(circle) > 1:
        place = (place + next(upcoming) - 1) % len(circle)
        child = circle.pop(place)
        if not runs or child < runs[-1][-1]:
            runs.append([])
        runs[-1].append(child)
    steps = [
        Bilingual("Go round the circle, passing over those who have left.", "绕圈报数，跳过已出圈的孩子。")
    ]
    first, *later = map(listed, runs)
    steps.append(Bilingual(f"Out go {first.en}.", f"先出圈的是{first.zh}号。"))
    steps += [Bilingual(f"Further round: {run.en}.", f"再绕过来是{run.zh}号。") for run in later]
    closing = Bilingual("The only child who has not gone out is number {}.", "唯一没有出圈的是{}号。")
    return Solution(circle[0], steps, closing, parts=len(children) - 1)


@family("process")
def card_deal(draw: Draw) -> Knot:
    """The deal-one, duck-one trick, where the dealt card says how many to duck."""
    top = draw.between(11, 199)
    cards = range(top, top + draw.size(12, 18, 28, 44, 70))
    return Knot(
        Bilingual(
            f"A pile holds one card for each number from {cards[0]} to {cards[-1]}, in order, with the "
            "smallest on top. You deal the top card onto the table, and then move [one card|as many cards "
            "as the last digit of the card just dealt, one at a time,] from the top of the pile to the "
            "bottom. [|A card may be moved more than once. ]You repeat this until a single card is left in "
            "the pile. What is its number?",
            f"一摞卡片从上到下依次写着{cards[0]}到{cards[-1]}的各个整数。先把最上面的一张发到桌上，然后"
            "[把一张卡片从这摞的最上面移到最下面|看刚发出的卡片的个位数字，是几就移几次，"
            "每次把这摞最上面的一张移到最下面，同一张卡片可以被移动多次]。"
            "如此反复，直到这摞只剩一张。这张卡片上的数是多少？",
        ),
        original=_deal(cards, lambda card: 1),
        solution=_deal(cards, lambda card: card % 10),
        shortcuts=[_deal(cards, lambda card: top % 10).answer],
        possible=cards,
    )


def _deal(cards: range, moved_after: Callable[[int], int]) -> Solution:
    pile = deque(cards)
    steps = [Bilingual("Follow the pile card by card.", "逐张跟踪这摞卡片。")]
    while len(pile) > 1:
        card = pile.popleft()
        moved = moved_after(card)
        pile.rotate(-moved)
        steps.append(Bilingual(f"Deal {card} and move {moved}.", f"发出{card}，移{moved}次。"))
    closing = Bilingual("The only card not dealt is {}.", "唯一没有发出的卡片是{}。")
    return Solution(pile[0], steps, closing, parts=len(cards) - 1)


@family("process")
def lockers(draw: Draw) -> Knot:
    """The locker doors, with pupils absent. It asks for a sum, as the count is easy to guess."""
    doors = draw.size(20, 40, 80, 140, 240)
    absent = sorted(draw.sample(range(2, draw.by_level(11, 13, 16, 19, 22)), draw.by_level(2, 3, 5, 6, 8)))
    squares = [root * root for root in range(1, isqrt(doors) + 1)]
    opened = set(squares)
    for pupil in absent:
        opened ^= set(range(pupil, doors + 1, pupil))
    rule = Bilingual(
        "With everyone present, a locker is changed once for each divisor, so only the squares end open.",
        "如果全员到齐，每个柜子被改变的次数等于其编号的约数个数，只有完全平方数号的柜子最后开着。",
    )
    reversal = Bilingual(
        "The outcome is reversed for a locker whose number is a multiple of an odd number of absent pupils.",
        "若柜子的编号是奇数个缺席者编号的倍数，结果就正好相反。",
    )
    steps = [rule, reversal]
    for stretch in stretches(doors, draw.by_level(10, 10, 20, 20, 40)):
        here = listed(door for door in stretch if door in opened)
        low, high = stretch[0], stretch[-1]
        steps.append(
            Bilingual(f"Open from {low} to {high}: {here.en}.", f"{low}到{high}号中开着的：{here.zh}。")
        )
    what = Bilingual("the numbers of all the open lockers", "所有开着的柜子的编号")
    missing, all_squares = series(absent), listed(squares)
    any_absent = {door for pupil in absent for door in range(pupil, doors + 1, pupil)}
    return Knot(
        Bilingual(
            f"A school has {doors} closed lockers and as many pupils, both numbered from 1. In turn, each "
            "pupil changes every locker whose number is a multiple of their own, opening it if it is closed "
            f"and closing it if it is open. [No pupil is absent|Pupils {missing.en} are absent and change "
            "nothing, and the others keep their numbers]. What is the sum of the numbers of the lockers "
            "that are open at the end?",
            f"学校有{doors}个关着的柜子和同样多的学生，都从1号起编号。学生依次走过，每人改变编号是自己编号倍数的"
            f"所有柜子的状态：关着的打开，开着的关上。[没有学生缺席|{missing.zh}号学生缺席，不动任何柜子，"
            "其他学生的编号不变]。最后开着的柜子的编号之和是多少？",
        ),
        original=total_of(
            squares, [rule, Bilingual(f"They are {all_squares.en}.", f"即{all_squares.zh}号。")], what
        ),
        solution=total_of(sorted(opened), steps, what),
        shortcuts=[sum(any_absent ^ set(squares)), sum(any_absent | set(squares))],
    )


@family("process")
def rabbits(draw: Draw) -> Knot:
    """Fibonacci's rabbits, with litters that depend on age and pairs that are sold."""
    months = draw.size(8, 12, 18, 25, 34)
    litters, last_age = draw.numbers(3, 1, draw.by_level(3, 3, 4, 4, 4)), draw.between(4, 6)
    original, _ = _breed(months, [1] * months, months)
    solution, ever_born = _breed(months, litters, last_age)
    young, middle, old = litters
    return Knot(
        Bilingual(
            "In month 1, a farm's only rabbits are one newborn pair. A pair's age is 0 in the "
            "month of its birth and goes up each month by 1. [Every pair aged 2 or more has a new pair each "
            "month, and no pair leaves the farm|The number of new pairs born to each pair is "
            f"{young} at age 2, then {middle} at age 3, then {old} at age 4, and none at any other age. A "
            f"pair is sold after the end of the month in which its age is {last_age}]. How many pairs are "
            f"on the farm during month {months}, counting those born in that month?",
            "第1个月，农场里只有一对刚出生的兔子。兔子出生当月的月龄是0，以后每月加1。"
            "[月龄满2的每对兔子每月生一对小兔，兔子都不离开农场|"
            f"每对兔子生小兔的情况是：生{young}对（月龄为2时），生{middle}对（月龄为3时），生{old}对（月龄为4时），"
            f"其他月龄不生。每对兔子过完月龄为{last_age}的那个月就被卖掉]。"
            f"第{months}个月里，算上当月出生的，农场共有多少对兔子？",
        ),
        original=original,
        solution=solution,
        shortcuts=[ever_born],
    )


def _breed(months: int, litters: list[int], last_age: int) -> tuple[Solution, int]:
    """Also how many pairs were ever born. `litters` begins at age 2."""
    born = {1: 1}
    for month in range(2, months + 1):
        born[month] = sum(litter * born.get(month - age, 0) for age, litter in enumerate(litters, 2))
    steps = [
        Bilingual(
            "Each month's newborn pairs follow from those of the months before.",
            "每月新生的对数可由此前各月新生的对数推出。",
        ),
        *(
            Bilingual(f"Month {month} has {new}.", f"第{month}个月新生{new}对。")
            for month, new in born.items()
        ),
    ]
    earliest = max(months - last_age, 1)
    still_there = [new for month, new in born.items() if month >= earliest]
    what = Bilingual(f"the pairs born from month {earliest} on", f"第{earliest}个月起各月新生的对数")
    return total_of(still_there, steps, what), sum(born.values())


@family("process")
def bottle_trade(draw: Draw) -> Knot | None:
    """Empties for full bottles, where caps and labels can be traded too."""
    bought = draw.between(*draw.by_level((15, 40), (50, 150), (200, 600), (900, 2500), (4000, 9000)))
    empties = draw.between(*draw.by_level((3, 4), (3, 4), (2, 3), (2, 2), (2, 2)))
    caps, labels = draw.sample(range(empties + 1, 10), 2)
    rates = [empties, caps, labels]
    returned_share = sum(Fraction(1, rate) for rate in rates)
    if returned_share > Fraction(9, 10):
        return None
    return Knot(
        Bilingual(
            f"You have {bought} full bottles of lemonade. Every bottle, once drunk, leaves an empty, a cap "
            f"and a label. The shop gives a new full bottle for {empties} empties[|, or for {caps} caps, or "
            f"for {labels} labels, but never for a mixture]. It keeps what you hand in, and you cannot "
            "borrow or buy anything. What is the largest number of bottles you can drink in all?",
            f"你有{bought}瓶汽水，每喝完一瓶都会留下空瓶、瓶盖和标签各一个。商店规定，{empties}个空瓶可以换一瓶新汽水"
            f"[|，{caps}个瓶盖或{labels}张标签也可以换一瓶，但不同的东西不能混着凑]。"
            "交出去的东西不退还，也不能借或买。你一共最多能喝多少瓶汽水？",
        ),
        original=_trade(bought, rates[:1], Bilingual("empties", "空瓶")),
        solution=_trade(bought, rates, Bilingual("empties, caps and labels", "空瓶、瓶盖和标签")),
        shortcuts=[
            int(bought / (1 - returned_share)),
            bought + sum((bought - 1) // (rate - 1) for rate in rates),
        ],
    )


def _trade(full: int, rates: list[int], kinds: Bilingual) -> Solution:
    steps = [
        Bilingual(
            f"Drink all that is full, trade all the {kinds.en} that you can, and keep the rest.",
            f"每轮把汽水喝完，用{kinds.zh}尽量去换，余下的留到下一轮。",
        )
    ]
    rounds, held = [], [0] * len(rates)
    while full:
        rounds.append(full)
        held = [count + full for count in held]
        traded = [count // rate for count, rate in zip(held, rates, strict=True)]
        stock, gain = listed(held), added(traded)
        steps.append(
            Bilingual(
                f"Drink {full}, hold {stock.en} and get {gain}.",
                f"喝{full}瓶，手里有{stock.zh}，换得{gain}瓶。",
            )
        )
        held = [count % rate for count, rate in zip(held, rates, strict=True)]
        full = sum(traded)
    return total_of(rounds, steps, Bilingual("the bottles drunk in every round", "各轮喝掉的瓶数"))
