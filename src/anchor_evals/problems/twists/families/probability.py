"""Families of problems about probability."""

from fractions import Fraction

from anchor_evals.problems.twists.family import Pair, Wording, family


@family("probability", doors=range(5, 25), opened=range(2, 22))
def game_show(doors: int, opened: int) -> Pair | None:
    others = doors - 1 - opened
    if others < 2:
        return None
    original, twist = Fraction(doors - 1, doors * others), Fraction(1, others + 1)
    return Pair(
        original,
        twist,
        en=Wording(
            f"A prize is hidden at random behind one of {doors} doors, and you pick a door. The host, who "
            "[knows where the prize is and always avoids it|has no idea where the prize is], opens "
            f"{opened} of the other doors. They are all empty. You switch to another closed door, chosen at "
            "random. What is the probability that you win? Give a fraction.",
            f"Your first door keeps its chance of 1/{doors}. The remaining {doors - 1}/{doors} is shared by "
            f"the {others} other closed doors, which gives {original} each.",
            "The host missed the prize by luck, which favours no closed door over another. All "
            f"{others + 1} closed doors are equally likely, so the chance is {twist}.",
        ),
        zh=Wording(
            f"奖品随机藏在{doors}扇门中的一扇后面，你先选了一扇。"
            f"主持人[知道奖品在哪里且总会避开它|完全不知道奖品在哪里]，他打开了其余门中的{opened}扇，"
            "都是空的。你从其他没打开的门中随机改选一扇，中奖的概率是多少？用分数表示。",
            f"最初选的门中奖概率仍是1/{doors}。其余的{doors - 1}/{doors}由另外{others}扇没打开的门平分，"
            f"每扇是{original}。",
            f"主持人只是碰巧没开到奖品，没打开的门谁也不占优势。这{others + 1}扇门机会均等，概率是{twist}。",
        ),
    )


@family("probability", sides=(6, 8, 10, 12, 20), face=range(1, 21))
def two_dice(sides: int, face: int) -> Pair | None:
    if face > sides:
        return None
    original, twist = Fraction(1, 2 * sides - 1), Fraction(1, sides)
    return Pair(
        original,
        twist,
        en=Wording(
            f"A red die and a blue die are rolled. Each is fair, with faces numbered 1 to {sides}. Given "
            f"that [at least one die|the red die] shows {face}, what is the probability that both dice show "
            "that number? Give a fraction.",
            f"There are {sides} + {sides} - 1 = {2 * sides - 1} equally likely rolls in which some die "
            f"shows {face}. Both show it in just one of them, so the chance is {original}.",
            f"The red die tells us nothing about the blue die. The blue die shows {face} with probability "
            f"{twist}.",
        ),
        zh=Wording(
            f"掷红、蓝两枚均匀的骰子，每枚的各面标有1到{sides}。在[至少有一枚|红色那枚]掷出{face}的条件下，"
            "两枚都掷出这个数的概率是多少？用分数表示。",
            f"至少有一枚是{face}的等可能结果有{sides}+{sides}-1={2 * sides - 1}种。其中只有一种是两枚都是，"
            f"概率为{original}。",
            f"红骰子的点数不影响蓝骰子。蓝骰子掷出{face}的概率是{twist}。",
        ),
    )


@family("probability", seats=range(10, 201, 2))
def lost_boarding_pass(seats: int) -> Pair:
    twist = Fraction(seats - 2, 2 * (seats - 1))
    return Pair(
        Fraction(1, 2),
        twist,
        en=Wording(
            f"A full flight has {seats} assigned seats, and the passengers board in turn. The first picks "
            "at random from all the seats, [including|except] her own. Everyone else takes their own seat "
            "if it is free, and otherwise a random free seat. What is the probability that the last "
            "passenger gets his own seat? Give a fraction.",
            "The last free seat is either the first passenger's or his own. Every random choice treats "
            "those seats alike, so the chance is 1/2.",
            f"She takes his seat with probability 1/{seats - 1}, and never her own. Otherwise every later "
            f"choice treats her seat and his alike, so the chance is {seats - 2}/{seats - 1} × 1/2 = "
            f"{twist}.",
        ),
        zh=Wording(
            f"某航班的{seats}个座位全部售出，乘客依次登机。"
            "第一位乘客从所有座位（[包括|不包括]她自己的）中随机选一个坐下。"
            "其余乘客若自己的座位空着就对号入座，否则随机选一个空位。最后一位乘客坐到自己座位的概率是多少？"
            "用分数表示。",
            "最后剩下的座位不是第一位乘客的，就是他自己的。每次随机选座时这两个座位机会均等，所以概率是1/2。",
            f"第一位乘客不会坐自己的座位，她占了最后一位乘客座位的概率是1/{seats - 1}。其余情况下，"
            f"这两人的座位在此后机会均等，所以概率是{seats - 2}/{seats - 1}×1/2={twist}。",
        ),
    )
