"""Games whose well-known strategy no longer works."""

from collections import deque
from functools import cache

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.text import Bilingual, listed

_LOSING_PILES = Bilingual("the sizes of the losing piles", "所有必败的石子数")


@family("game theory")
def coin_row(draw: Draw) -> Knot:
    """Taking coins in turn, from the ends of the row only."""
    coins = draw.numbers(draw.by_level(8, 10, 14, 18, 24), 1, draw.by_level(20, 30, 40, 50, 60))
    values, ranked = listed(coins), sorted(coins, reverse=True)
    largest_first = Bilingual("Each player takes the largest coin left.", "双方每次都拿剩下的最大的一枚。")
    return Knot(
        Bilingual(
            f"Coins lie in a row, with these values from left to right: {values.en}. Two players take turns "
            "to take [any one coin|one coin from either end of the remaining row], until none is left. Each "
            "plays perfectly to make their own total as large as possible. What is the first player's total?",
            f"一排硬币的面值从左到右依次是{values.zh}。两人轮流拿硬币，每次[任选一枚拿走|"
            "只能从剩下这排的最左端或最右端拿走一枚]，直到拿完。双方都采用最优策略，使自己拿到的总面值最大。"
            "先手拿到的总面值是多少？",
        ),
        original=_play(ranked, largest_first),
        solution=_play(
            _best_play(coins),
            Bilingual(
                "Work out the lead that the player to move can force on every stretch of the row, from the "
                "shortest up. That gives this line of best play.",
                "从短到长，算出每一段硬币上轮到的一方能保证领先多少，由此得到下面的最优走法。",
            ),
        ),
        shortcuts=[_larger_end_total(coins), sum(coins[::2]), sum(coins[1::2])],
    )


def _best_play(coins: list[int]) -> list[int]:
    """The coins in the order in which perfect players take them."""

    @cache
    def lead(left: int, right: int) -> int:
        if left > right:
            return 0
        return max(coins[left] - lead(left + 1, right), coins[right] - lead(left, right - 1))

    taken, left, right = [], 0, len(coins) - 1
    while left <= right:
        if lead(left, right) == coins[left] - lead(left + 1, right):
            taken.append(coins[left])
            left += 1
        else:
            taken.append(coins[right])
            right -= 1
    return taken


def _larger_end_total(coins: list[int]) -> int:
    row = deque(coins)
    taken = [row.popleft() if row[0] >= row[-1] else row.pop() for _ in coins]
    return sum(taken[::2])


def _play(taken: list[int], method: Bilingual) -> Solution:
    turns = [
        Bilingual(f"The first takes {mine} and the second {theirs}.", f"先手拿{mine}，后手拿{theirs}。")
        for mine, theirs in zip(taken[::2], taken[1::2], strict=True)
    ]
    return total_of(taken[::2], [method, *turns], Bilingual("the first player's coins", "先手拿到的各枚硬币"))


@family("game theory")
def take_away(draw: Draw) -> Knot:
    """The take-away game, where a player may not copy the last move."""
    largest = draw.size(18, 28, 46, 72, 110)
    takes = sorted(draw.sample(range(1, draw.by_level(9, 9, 11, 13, 15)), draw.by_level(3, 3, 4, 4, 5)))
    winning: dict[int, set[int]] = {0: set()}
    losing_if_copying_is_allowed = {0}
    steps = [
        Bilingual(
            "A take wins if it leaves a pile with no winning take other than that same number. List the "
            "winning takes for each pile. A pile with none is a losing pile.",
            "如果取完后，剩下的石子除了取同样的数目之外没有别的制胜取法，这一取法就能制胜。"
            "下面列出各石子数的制胜取法，没有制胜取法的就是必败的石子数。",
        )
    ]
    for pile in range(1, largest + 1):
        winning[pile] = {take for take in takes if take <= pile and winning[pile - take] <= {take}}
        if losing_if_copying_is_allowed.isdisjoint(pile - take for take in takes):
            losing_if_copying_is_allowed.add(pile)
        good = listed(sorted(winning[pile]))
        steps.append(Bilingual(f"Pile {pile}: {good.en}.", f"{pile}颗：{good.zh}。"))
    losing = [pile for pile in range(1, largest + 1) if not winning[pile]]
    most = len(takes)
    multiples = range(most + 1, largest + 1, most + 1)
    piles, some, last = listed(multiples), listed(takes[:-1]), takes[-1]
    pairing = Bilingual(
        f"The second player can bring each round to {most + 1} stones, so the losing piles are {piles.en}.",
        f"后手总能使每轮共取{most + 1}颗，所以必败的石子数是{piles.zh}。",
    )
    return Knot(
        Bilingual(
            "Two players take turns to remove stones from one pile. A move takes [any number from 1 to "
            f"{most}|{some.en} or {last} stones, but never the number that the opponent has just taken]. A "
            f"player who has no legal move loses. Consider every starting pile from 1 to {largest} stones. "
            "What is the sum of all the starting sizes at which the first player loses under perfect play?",
            f"两人轮流从一堆石子中取石子，每次[可以取1到{most}颗|只能取{some.zh}或{last}颗，"
            "而且不能与对方刚才取的数目相同]，轮到谁时无法按规则取，谁就输。"
            f"考虑开始时有1到{largest}颗石子的各种情形，双方都采用最优策略。使先手必败的所有初始石子数之和是多少？",
        ),
        original=total_of(multiples, [pairing], _LOSING_PILES),
        solution=total_of(losing, steps, _LOSING_PILES),
        shortcuts=[sum(losing_if_copying_is_allowed)],
    )
