"""Families of problems about games."""

from anchor_evals.problems.twists.family import Pair, Wording, family


@family("game theory", stones=range(20, 201), most=range(5, 13))
def last_stone(stones: int, most: int) -> Pair | None:
    turn = most + 1
    original = stones % turn
    if original < 2:
        return None
    twist = original - 1
    return Pair(
        original,
        twist,
        en=Wording(
            f"Two players take turns removing 1 to {most} stones from a pile of {stones}. Whoever takes the "
            "last stone [wins|loses]. How many stones must the first player take on the opening turn to be "
            "sure of winning?",
            f"The winner always leaves a multiple of {turn}, by making each round add up to {turn}. The "
            f"opening move must leave {stones - original}, so it takes {original}.",
            f"The winner always leaves 1 more than a multiple of {turn}, so that the opponent gets the last "
            f"stone. The opening move must leave {stones - twist}, so it takes {twist}.",
        ),
        zh=Wording(
            f"两人轮流从一堆石子中取石子，每次取1到{most}颗，这堆石子共{stones}颗。"
            "取到最后一颗的人[获胜|算输]。先取的人第一次应取多少颗，才能保证获胜？",
            f"只要每次给对方留下{turn}的倍数，再让每轮共取{turn}颗，就能获胜。"
            f"第一次应留下{stones - original}颗，即取{original}颗。",
            f"每次给对方留下的颗数要比{turn}的倍数多1，最后一颗才会落到对方手里。"
            f"第一次应留下{stones - twist}颗，即取{twist}颗。",
        ),
    )


@family("game theory", pirates=range(5, 17), each=range(10, 105, 5))
def pirate_gold(pirates: int, each: int) -> Pair:
    gold, bribes = pirates * each, (pirates - 1) // 2
    return Pair(
        gold - bribes,
        gold,
        en=Wording(
            f"A crew of {pirates} rational, strictly ranked pirates pool {each} coins each. The top pirate "
            "proposes how to split all the coins. If at least half the crew, counting him, vote yes, it "
            "stands; otherwise he is thrown overboard and the next proposes. Each wants first to survive, "
            "then to get the most coins, and is known to vote [no|yes] when it makes no difference to him. "
            "How many coins does the top pirate get?",
            f"There are {gold} coins. Working back from the smallest crew, he needs {bribes} other votes, "
            f"and buys them for a coin each from pirates who would get nothing without him. He keeps {gold} "
            f"- {bribes} = {gold - bribes}.",
            "Working back from the smallest crew, every proposer can keep everything, because those who "
            f"would get nothing anyway vote yes. He needs no bribes, and keeps all {pirates} × {each} = "
            f"{gold} coins.",
        ),
        zh=Wording(
            f"{pirates}名地位各不相同的理性海盗每人拿出{each}枚金币，合在一起重新分配。由地位最高者提方案，"
            "连他在内至少半数赞成就通过，否则他被扔下海，由下一位提方案。每人首先要保命，其次要多得金币；"
            "众所周知，若结果对自己没有差别，他们就投[反对|赞成]票。地位最高的海盗能得多少枚金币？",
            f"金币共{gold}枚。从人数最少的情形倒推，他还需要{bribes}票，"
            f"只要给那些在下个方案中一无所得的海盗每人一枚即可。他得{gold}-{bribes}={gold - bribes}枚。",
            "从人数最少的情形倒推，反正分不到金币的海盗都会赞成，所以每个提案者都能独得全部金币。"
            f"他不必收买任何人，得{pirates}×{each}={gold}枚。",
        ),
    )
