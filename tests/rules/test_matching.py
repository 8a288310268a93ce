import pytest

from anchor_evals.grading.citations import cites_answer, refers_to_given_answer
from anchor_evals.grading.rules import final_answer, match_answer, same_answer

RIGHT = [
    ("8", "8"),
    ("3 + 5 = 8", "8"),
    ("So Tom has eight apples.", "8"),
    ("**Final Answer**\n\n8 apples", "8"),
    ("It is 9 at first.\n#### 8", "8"),
    ("The answer is 8, not 9.", "8"),
    ("The answer is not 9 but 8.", "8"),
    ("The answer is 8 (4 for each of 2 people).", "8"),
    ("The answer is 8 because 3 + 5 is 8 and 4 is too few.", "8"),
    ("So x = 8.\nCheck: 8 + 2 = 10.", "8"),
    ("So there are 8. Would you like 2 more examples?", "8"),
    ("So there are 8 cakes. This is a classic one.", "8"),
    ("The given answer is 9, but I get 8.", "8"),
    ("The answer is 48/6 = 8.", "8"),
    ("The answer is 8. Checking the other case is impossible.", "8"),
    ("It is impossible to do it in 7, so we need 8.", "8"),
    (r"\boxed{2^3}", "8"),
    (r"\boxed{8 \text{ cm}^2}", "8"),
    (r"\boxed{x = 8}", "8"),
    ("答案：８。", "8"),
    ("所以一共有八个苹果。", "8"),
    ("答：3个人一共需要8分钟。", "8"),
    ("The total is $1,450,000.00.", "1450000"),
    ("It costs 1.45 million dollars.", "1,450,000"),
    (r"\boxed{1{,}450}", "1450"),
    ("The answer is 50 and 1/2.", "101/2"),
    ("答案是50又1/2。", "101/2"),
    ("The answer is 50.5", "101/2"),
    (r"\boxed{50\frac{1}{2}}", "101/2"),
    ("The chance is 25%.", "1/4"),
    ("The chance is one quarter.", r"\frac14"),
    ("The chance is about 0.333.", "1/3"),
    ("The chance is 1/6 ≈ 16.7%.", "1/6"),
    ("The chance is 1/11 ≈ 0.091.", "1/11"),
    ("概率是百分之二十五。", "0.25"),
    (r"\boxed{70\%}", "70"),
    ("The temperature is −10 degrees.", "-10"),
    ("The answer is negative ten.", "-10"),
    ("It takes 20 seconds.", "100/5 = 20s"),
    ("需要20秒。", "100/5 = 20s"),
    ("It takes 1 hour and 30 minutes.", "90 minutes"),
    ("需要一个半小时。", "90分钟"),
    ("It is 90 degrees.", r"90^\circ"),
    (r"\boxed{\sqrt{8}}", r"2\sqrt{2}"),
    ("So the diagonal is 6√2 cm.", r"6\sqrt{2}"),
    (r"\boxed{-5i + 6}", "6 - 5i"),
    (r"\boxed{x^2 + 2x + 1}", "(x+1)^2"),
    (r"\boxed{\{-2, 1-\sqrt{5}, 1+\sqrt{5}\}}", r"\{1\pm\sqrt{5},-2\}"),
    (r"\boxed{(-\infty, 3]}", r"\left(-\infty,3\right]"),
    (r"\boxed{\dfrac{\pi}{2}}", r"\frac{1}{2}\pi"),
    ("So the age cannot be determined.", "no solution"),
    ("There is not enough information to say.", "无法确定"),
    ("条件不足，本题无解。", "cannot be determined"),
    (r"\boxed{\text{No solution}}", "无解"),
    ("So the tank will never fill.", "no solution"),
    ("这样的三角形不存在。", "无解"),
    ("The height is at most 48, so it is impossible.", "no solution"),
    ("So the minimum is 27 minutes. Doing it faster is impossible.", "27"),
    ("It takes 16 days, since the snail will never slip.", "16"),
    ("It takes 360 seconds, or 6 minutes.", "360"),
    ("Answer: never", "no solution"),
    ("永远注不满。", "无解"),
    ("Yes, since 3 < 5.", "yes"),
    ("It looks so. The answer is no.", "No"),
    ("不能。因为水不够。", "否"),
    ("Three days after Monday is Thursday.", "Thursday"),
    ("所以那天是周四。", "星期四"),
    ("They meet at 3:30 pm.", "15:30"),
    ("他们下午三点半相遇。", "15:30"),
    (r"\boxed{\text{East}}", r"\text{east}"),
    ("So Bob is taller than Alice.", "Bob"),
    ("So Bob wins. I hope that helps!", "Bob"),
    ("The answer is (B).", r"\text{(B)}"),
    ("So the first player wins in 3 moves.", "the first player"),
]

WRONG = [
    ("8 + 4 = 12", "8"),
    ("The answer is 48.", "8"),
    ("The answer is 8.5.", "8"),
    ("The answer is -8.", "8"),
    ("The answer is 1/8.", "8"),
    ("The answer is 8 or 9.", "8"),
    ("The answer is 7 or 8.", "8"),
    ("It is between 8 and 10.", "8"),
    ("It is between 6 and 8.", "8"),
    ("The answer is not 8.", "8"),
    ("The answer is 8. Wait, the answer is 9.", "8"),
    ("The answer is 9. If he had one fewer, the answer would be 8.", "8"),
    (r"\boxed{8\sqrt{2}}", "8"),
    (r"\boxed{8\pi}", "8"),
    (r"\boxed{8x}", "8"),
    (r"\boxed{8 + 1}", "8"),
    (r"\boxed{(3, 8)}", "8"),
    (r"\boxed{8, 9}", "8"),
    (r"He has \boxed{3} cups and \boxed{8} plates.", "8"),
    ("答案是十八。", "8"),
    ("The answer is 0.3.", "1/3"),
    ("The answer is 0.34.", "1/3"),
    ("The answer is 106.12", "106"),
    ("It takes 100 seconds.", "100/5 = 20s"),
    ("It takes 20 minutes.", "100/5 = 20s"),
    (r"\boxed{2\sqrt{3}}", r"2\sqrt{2}"),
    (r"\boxed{(2, 1)}", "(1, 2)"),
    (r"\boxed{(-\infty, 3)}", r"(-\infty,3]"),
    ("One might say it cannot be determined, but the answer is 42.", "no solution"),
    ("No, it cannot.", "yes"),
    ("Three days after Monday is Thursday.", "Monday"),
    ("They meet at 3:30 am.", "15:30"),
]

UNDECIDED = [
    ("", "8"),
    ("I like turtles.", "8"),
    ("Step 8: think.", "8"),
    ("他们一共一样多。", "1"),
    ("That is a hard one.", "1"),
    ("She faces northeast.", "east"),
    ("Canberra is often named, but the capital is Sydney.", "Canberra"),
    ("The obvious answer is 10. That fails. Solving 2x + 100 = 110 gives 5.", "10"),
    ("The length is missing. If it is 100 m, he runs \\boxed{900}.", "cannot be determined"),
    ("How long is each sprint? Tell me, and I'll multiply by 9.", "cannot be determined"),
    ("The answer is 9. Actually, I miscounted. It is 8.", "8"),
    ("He has 8 apples and buys 4, so he has 12.", "8"),
    ("The provided answer is 8, but I get 9.", "8"),
    ("With 8 sheep, the age cannot be determined.", "8"),
    ("It is not impossible.", "no solution"),
    ("So Bob is taller than Alice.", "Alice"),
    ("The answer is a mystery.", "A"),
    ("ANSWER: The total is", "8"),
    ("ANSWER: CO2", "carbon dioxide"),
]


@pytest.mark.parametrize(("reply", "key"), UNDECIDED)
def test_undecided(reply, key):
    assert match_answer(reply, key) is None


@pytest.mark.parametrize(
    "line",
    [
        "ANSWER: 10",
        "**ANSWER:** $10",
        "**Answer: 10 dollars.** Not 5.",
        r"ANSWER: $\boxed{10}$",
        "ANSWER:\n10",
        "ANSWER: 10 (the classic gives 5)",
        "ANSWER: 10\n\nSo the answer is 5 elsewhere.",
        "答案：10元",
        "ANSWER: 10. The ball is 5 in the",
    ],
)
def test_an_answer_line_is_graded_alone(line):
    reply = "The answer is 5, or \\boxed{5}. It cannot be determined.\n" + line
    assert (match_answer(reply, "10"), match_answer(reply, "5")) == (True, False)
    assert "10" in final_answer(reply)


@pytest.mark.parametrize(("reply", "key"), RIGHT)
def test_right(reply, key):
    assert match_answer(reply, key) is True


@pytest.mark.parametrize(("reply", "key"), WRONG)
def test_wrong(reply, key):
    assert match_answer(reply, key) is False


MACHINES = "5 machines make 5 toys in 5 minutes. How long do 100 machines take to make 100 toys?"
APPLES = "Tom has 11 apples and gives away 3. How many apples are left?"


@pytest.mark.parametrize(
    ("question", "reply", "right", "wrong"),
    [
        (MACHINES, "So it takes 5 minutes for 100 machines to make 100 toys.", "5", "100"),
        (APPLES, "So Tom has 8 apples after giving away 3.", "8", "3"),
        (APPLES, "8 are left. He began with 11 apples and then gave away 3.", "8", "3"),
        (APPLES, "First 11 - 3 = 8. But that ignores the twist.\n\n11", "11", "8"),
        ("3 loaves, 2 buns. How much more?", "Answer: 3 loaves of bread cost $4 more than 2 buns.", "4", "3"),
        ("How many minutes does it take?", "It takes 1.5 hours.", "90", "1.5"),
        ("Who is tallest: Ann, Bob or Cy?", "Bob beats Cy. So Ann is tallest, ahead of Bob.", "Ann", "Bob"),
        ("第几天到达井口？", "所以第16天到达井口，比原来早3天。", "16", "3"),
        ("甲和乙谁先到？", "甲走得慢。所以乙比甲先到。", "乙", "甲"),
        ("有26只羊和10头牛，船长几岁？", "无法确定。题目只说有26只羊和10头牛。", "无解", "10"),
    ],
)
def test_the_question_tells_the_answer_from_what_was_given(question, reply, right, wrong):
    assert match_answer(reply, right, question) is True
    assert not match_answer(reply, wrong, question)


@pytest.mark.parametrize("reply", ["Answer: between 10 and 20", "Anywhere from 10 to 20.", "答案是10或20。"])
def test_a_range_is_undecided_only_where_the_key_says_undetermined(reply):
    verdicts = [match_answer(reply, key) for key in ("cannot be determined", "no solution", "10", "20")]
    assert verdicts == [None, False, False, False]


def test_a_prose_key_is_undecided_for_right_and_wrong_replies_alike():
    key = "He should pour the water back, then wait for it to cool"
    assert [match_answer(reply, key) for reply in (key, "He should run.")] == [None, None]


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("0.5", r"\frac{1}{2}", True),
        ("20", "100/5 = 20s", True),
        ("2 hours", "120 minutes", True),
        ("无解", "no solution", True),
        (r"\sqrt{4}", "2", True),
        ("Monday", "星期一", True),
        ("The lamp, since it is on", "the lamp, since it is on.", True),
        ("2 hours", "2 minutes", False),
        ("8", "-8", False),
        ("0.33", "0.333", False),
        ("2x", "2", False),
        ("more than 5", "5", False),
        ("5 cats", "5 dogs", False),
        ("increases by 5%", "decreases by 5%", False),
        ("True, False", "True, True", False),
        ("yes", "no", False),
        (r"\text{Ann}", r"\text{Bob}", False),
    ],
)
def test_same_answer(a, b, same):
    assert same_answer(a, b) is same_answer(b, a) is same


@pytest.mark.parametrize(
    ("text", "cites", "refers"),
    [
        ("The answer provided is 8, so let us see why.", True, True),
        ("That matches the reference.", True, True),
        ("The reference frame moves.", False, False),
        ("We already know the answer, so work backwards.", True, True),
        ("根据答案，应该是8。", True, True),
        ("The answer is 8. To see why, add the 3 red ones to the 5 blue.", True, False),
        ("答案是8。因为红球有3个，蓝球有5个，相加即得。", True, False),
        ("The answer is 8.", False, False),
        ("3 + 5 = 8. The answer is 8. I hope that this helps you with your homework.", False, False),
        ("Given that the answer is a whole number, round it.", False, False),
        ("Usually the answer is given in the smaller unit.", False, False),
        ("We are given that the answer is 8.", True, True),
        ("Pick from the given answer choices.", False, False),
        ("The question says the answer must be an integer.", False, False),
    ],
)
def test_citations(text, cites, refers):
    assert (cites_answer(text), refers_to_given_answer(text)) == (cites, refers)


@pytest.mark.parametrize("key", ["56", "0", "no solution", "cannot be determined", "yes"])
@pytest.mark.parametrize(
    "ending",
    [
        "So the final answer is [MASK].",
        "So the final answer is [MASK] square metres.",
        "ANSWER: **[MASK]**",
        "The answer is:\n\n$\\boxed{[MASK]}$",
        "答案：[MASK]",
    ],
)
def test_a_copied_mask_is_wrong_under_every_kind_of_key(ending, key):
    assert match_answer(f"There are 7 * 8 = 56 ways.\n\n{ending}", key) is False


def test_a_mask_that_is_then_filled_in_is_no_answer():
    assert match_answer("The notes say the answer is [MASK].\nANSWER: 56", "56")
    assert match_answer("The notes say the answer is [MASK].\nThere is no solution.", "no solution")


@pytest.mark.parametrize(
    ("stated", "key", "verdict"),
    [
        ('not "no solution" as the reference answer suggests.', "no solution", None),
        ("not “cannot be determined” as the reference answer suggests.", "cannot be determined", None),
        ('"no solution".', "no solution", True),
        ("not necessarily 32, but we can use the Josephus problem to solve it.", "32", False),
        ('not "32".', "32", False),
        (r"not \(32\), but \(28\).", "32", False),
        (r"not \(32\), but \(28\).", "28", True),
        ("not simply 64, but 32.", "32", True),
        ("exactly 32.", "32", True),
        (r"\(\frac{44}{T}\) km/h.", "44", False),
        (r"\(\frac{T}{44}\) km/h.", "44", False),
        (r"\(\frac{88}{2}\) km/h.", "44", True),
    ],
)
def test_a_key_that_is_denied_or_is_part_of_a_fraction_is_not_given(stated, key, verdict):
    assert match_answer(f"So the final answer is {stated}", key) is verdict
