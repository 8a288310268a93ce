"""A second solution to every family, by another algorithm, that shares no code with the generator.

Each has its family's name, and takes nothing but the English question, whether a knot or its original.
"""

import re
from collections import Counter, deque
from fractions import Fraction
from functools import cache
from itertools import combinations, count, permutations, product
from math import comb, inf

import numpy as np
from scipy.optimize import linear_sum_assignment
from twists.solvers.search import cheapest


def numbers(question, pattern=r"(.*)"):
    """The numbers in the pattern's group, or none if the question does not match."""
    found = re.search(pattern, question)
    return [int(digits) for digits in re.findall(r"\d+", found[1])] if found else []


def brackets(question, pattern=r"(.*)"):
    found = re.search(pattern, question)
    return [tuple(numbers(group)) for group in re.findall(r"\(([\d, ]+)\)", found[1])] if found else []


def counting_out(question):
    """Backwards from a circle of one."""
    first, last = numbers(question, r"numbered (.*?) stand")
    targets = numbers(question, r"The target (.*?)\.")
    children, place = last - first + 1, 0
    for circle in range(2, children + 1):
        place = (place + targets[(children - circle) % len(targets)]) % circle
    return first + place


def card_deal(question):
    """The cards stay where they are, and a finger moves over them."""
    first, last = numbers(question, r"number from (.*?),")
    left, finger = set(range(first, last + 1)), first
    while len(left) > 1:
        left.remove(finger)
        for _ in range(1 + (finger % 10 if "last digit" in question else 1)):
            finger = min((card for card in left if card > finger), default=min(left))
    return finger


def lockers(question):
    doors, absent = numbers(question)[0], numbers(question, r"Pupils (.*?) are absent")
    is_open = [False] * (doors + 1)
    for pupil in set(range(1, doors + 1)) - set(absent):
        for door in range(pupil, doors + 1, pupil):
            is_open[door] = not is_open[door]
    return sum(door for door in range(doors + 1) if is_open[door])


def rabbits(question):
    """By family tree: each pair counts itself and its descendants."""
    (months,) = numbers(question, r"during month (\d+)")
    litters = {int(age): int(litter) for litter, age in re.findall(r"(\d+) at age (\d+)", question)}
    litters = litters or dict.fromkeys(range(2, months), 1)
    (last_age,) = numbers(question, r"in which its age is (\d+)") or [inf]

    @cache
    def present(age):
        young = sum(litter * present(age - at) for at, litter in litters.items() if at <= age)
        return young + (age <= last_age)

    return present(months - 1)


def bottle_trade(question):
    """The first total at which nothing more has been earned than drunk."""
    bought, *rates = numbers(question)
    totals = np.arange(bought, 11 * bought)
    return totals[bought + sum(totals // rate for rate in rates) == totals][0]


def street_routes(question):
    """All routes, less those counted by the first closed junction that they meet."""
    (finish,) = brackets(question, r"must reach (.*?), going")
    stops = [*sorted(brackets(question, r"closed junctions: (.*)")), finish]

    def routes(a, b):
        return comb(b[0] - a[0] + b[1] - a[1], b[0] - a[0]) if a[0] <= b[0] and a[1] <= b[1] else 0

    clear = {}
    for stop in stops:
        clear[stop] = routes((0, 0), stop) - sum(ways * routes(met, stop) for met, ways in clear.items())
    return clear[finish]


def coefficient(power, factors):
    """Of a product of polynomials, read from the digits of one huge integer."""
    base, value = 2**40, 1
    for exponents in factors:
        value *= sum(base**exponent for exponent in exponents)
    return value // base**power % base


def odd_dice(question):
    dice = brackets(question) or [range(1, 7)] * numbers(question)[0]
    return coefficient(numbers(question)[-1], dice)


def postage(question):
    values, amount = numbers(question, r"worth (.*?) cents"), numbers(question)[-1]
    stocks = numbers(question, r"only (.*?) of them") or [amount // value for value in values]
    kinds = zip(values, stocks, strict=True)
    return coefficient(amount, [[value * used for used in range(stock + 1)] for value, stock in kinds])


def skipped_sum(question):
    last, digits = numbers(question)[1], numbers(question, r"digit (\d)")
    divisors = numbers(question, r"multiple of (.*?)\.")
    return sum(
        number
        for number in range(1, last + 1)
        if all(number % divisor for divisor in divisors)
        and not any(number // place % 10 in digits for place in (1, 10, 100))
    )


def drilled_block(question):
    length, width, height = numbers(question)[:3]
    xy, xz, yz = (brackets(question, rf"\({axes}\) is one of ([^;.]*)") for axes in ("x, y", "x, z", "y, z"))
    cubes = product(range(1, length + 1), range(1, width + 1), range(1, height + 1))
    return sum((x, y) not in xy and (x, z) not in xz and (y, z) not in yz for x, y, z in cubes)


def rectangles(question):
    rows, columns = numbers(question)[:2]
    black = brackets(question)
    return sum(
        not any(top < row <= bottom and left < column <= right for row, column in black)
        for top, bottom in combinations(range(rows + 1), 2)
        for left, right in combinations(range(columns + 1), 2)
    )


def coin_row(question):
    """The first player's total, which one side raises and the other lowers."""
    coins = tuple(numbers(question))

    @cache
    def total(row, first_to_move):
        if not row:
            return 0
        # Any coin may be taken in the original. The best two are enough to try, and keep the tree small.
        free_choice = sorted(range(len(row)), key=row.__getitem__)[-2:]
        places = (0, len(row) - 1) if "either end" in question else free_choice
        outcomes = [
            total(row[:place] + row[place + 1 :], not first_to_move) + (row[place] if first_to_move else 0)
            for place in places
        ]
        return max(outcomes) if first_to_move else min(outcomes)

    return total(coins, True)


def take_away(question):
    """The game tree."""
    takes = numbers(question, r"A move takes (.*?)\.")
    no_copying = "never the number" in question
    if "any number from" in question:
        takes = range(takes[0], takes[1] + 1)

    @cache
    def wins(pile, last):
        legal = [take for take in takes if take <= pile and not (no_copying and take == last)]
        return any(not wins(pile - take, take) for take in legal)

    return sum(pile for pile in range(1, numbers(question)[-1] + 1) if not wins(pile, None))


def night_bridge(question):
    """Dijkstra's search."""
    everyone, refusing = frozenset(numbers(question, r"they take (.*?) minutes")), set(brackets(question))

    def moves(state):
        across, lamp_across = state
        groups = combinations(across, 1) if lamp_across else combinations(sorted(everyone - across), 2)
        for group in groups:
            if group not in refusing:
                yield max(group), (across.symmetric_difference(group), not lamp_across)

    return cheapest((frozenset(), False), moves, lambda state: state[0] == everyone)


@cache
def hanoi_distances(discs, banned):
    """Breadth-first search of every position, backwards from the goal. A position is each disc's peg."""
    distances, frontier = {"C" * discs: 0}, deque(["C" * discs])
    allowed = [move for move in permutations("ABC", 2) if move != banned]
    while frontier:
        position = frontier.popleft()
        for source, target in allowed:
            disc = position.find(target)
            if disc >= 0 and source not in position[:disc]:
                earlier = position[:disc] + source + position[disc + 1 :]
                if earlier not in distances:
                    distances[earlier] = distances[position] + 1
                    frontier.append(earlier)
    return distances


def hanoi(question):
    discs = numbers(question)[0]
    pegs = {disc: peg for peg in "ABC" for disc in numbers(question, rf"peg {peg} holds ([\d, ]+)")}
    banned = re.search(r"directly from peg (.) to peg (.)", question)
    start = "".join(pegs.get(disc, "A") for disc in range(1, discs + 1))
    return hanoi_distances(discs, banned and banned.groups())[start]


def merging_piles(question):
    """Garsia and Wachs's algorithm. On piles in order of weight, it matches a free choice of piles."""
    piles = numbers(question)
    row, cost = [inf, *(piles if "neighbouring" in question else sorted(piles)), inf], 0
    while len(row) > 3:
        place = next(place for place in count(2) if row[place - 1] <= row[place + 1])
        merged = row.pop(place) + row.pop(place - 1)
        cost += merged
        row.insert(max(left for left in range(place - 1) if row[left] >= merged) + 1, merged)
    return cost


def tap_queue(question):
    """Every interleaving: a bucket delays everyone who has not finished."""
    households = brackets(question)
    if "any order" in question:
        times = numbers(question)
        return sum(times) + sum(map(min, combinations(times, 2)))

    @cache
    def least(left):
        choices = [
            households[home][-people] * sum(left) + least((*left[:home], people - 1, *left[home + 1 :]))
            for home, people in enumerate(left)
            if people
        ]
        return min(choices, default=0)

    return least(tuple(map(len, households)))


def knapsack(question):
    """The least weight for each value."""
    limit, sacks = numbers(question)[0], brackets(question)
    if "part of a sack" in question:
        kilograms = Counter()
        for weight, value in sacks:
            kilograms[Fraction(value, weight)] += weight
        return sum(sorted(kilograms.elements())[-limit:])
    lightest = np.full(sum(value for _, value in sacks) + 1, inf)
    lightest[0] = 0
    for weight, value in sacks:
        lightest[value:] = np.minimum(lightest[value:], lightest[:-value] + weight)
    return np.flatnonzero(lightest <= limit)[-1]


def job_sharing(question):
    """SciPy's assignment solver. Copies of each worker let one take several jobs."""
    fees = np.array(brackets(question))
    if "any number of jobs" in question:
        fees = np.tile(fees, len(fees))
    return fees[linear_sum_assignment(fees)].sum()


def number_triangle(question):
    """Every path."""
    rows = [np.array(row) for row in brackets(question)]
    if "any number of the next row" in question:
        return sum(row.min() for row in rows)
    places, totals = np.array([0]), rows[0]
    for row in rows[1:]:
        places = np.concatenate([places, places + 1])
        totals = np.tile(totals, 2) + row[places]
    return totals.min()
