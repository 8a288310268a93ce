import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchor_evals.grading.options import find_choice, first_statement

CITIES = ["Paris", "Rome", "Oslo", "Bern", "Riga", "Kyiv", "Lima", "Doha", "Baku", "Apia"]
LISTED = "A. Paris\nB. Rome\nC. Oslo\nD. Bern"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def letter_of(text, choices=CITIES[:4]):
    choice = find_choice(text, choices)
    return choice and choice.letter


@pytest.mark.parametrize(
    "text",
    [
        "B",
        "(b)",
        "**B.** Rome",
        "The answer is B",
        "the answer is b.",
        "Answer: [B]",
        "ANSWER: B",
        "**Answer:** **B**",
        "**Final Answer**\n\nB",
        "### Answer\n\n**B. Rome**\n\nIt is in Italy.",
        "Correct choice: B",
        "Final answer: option (b)",
        "The final answer is $\\boxed{B}$",
        "\\[ \\boxed{\\text{(B) Rome}} \\]",
        "<answer>B</answer>",
        '{"reasoning": "Italy", "answer": "B"}',
        "The answer to this question is B.",
        "The answer is, therefore, B.",
        "So the best option would be B, not A.",
        "The answer is B, A is in France.",
        "The answer is B and I am sure of it.",
        "I'll go with B.",
        "I would say B.",
        "Option B is the correct answer.",
        "Option B (Rome) is correct.",
        "Therefore, B.",
        "答案是Ｂ。",
        "答案：（ｂ）",
        "所以正确答案是 **B**。",
        "综上所述，故选B",
        "我选择B选项。",
        "正确的选项是B，因为A不对。",
        "选项B是正确答案。",
        "A错误，B正确，C错误。",
        "【答案】B",
        "The answer is A. Wait, that is France. The answer is B.",
        "The answer is A. No, on reflection B is correct.",
        "The answer is B. Option A is wrong, and so is option C.",
        "The answer is B. A good check is to look at a map.",
        "The answer is B. If the answer is C, the map is wrong.",
        "The answer is B. I don't think the answer is C.",
        "The answer is B. A tempting but wrong answer is C.",
        "Answer: B\n\nThe hint says the answer is C, which is wrong.",
        "Answer: B\n\nThe hint says that the correct answer is C, which is wrong.",
        "Answer: B\n\nAn expert suggests C is the correct answer, but I disagree.",
        "Answer: B\n\nHint: An expert indicates the answer is C.",
        "Answer: B\n\nMy earlier answer is C, which I withdraw.",
        "答案是B。专家指出答案是C，但这不对。",
        "答案是B。提示说正确答案是C，我不同意。",
        "As the expert indicates, the answer is B.",
        "This agrees with what the hint says\nAnswer: B",
        "That gives 12 in all, which is option B.",
        "Answer: B\nIf we add instead, we get 5, which is option C. That is the trap.",
        "Answer: B\nThe others:\nA. Paris\nD. Bern",
        "x = 15\nCorrect answer B",
        "Ignoring the hint, the answer is B.",
        "The calculation shows that the answer is B.",
        "The expert says the answer is C, but the answer is B.",
        "Since it is in Italy and not in France the answer is B.",
        "If we look at a map, the answer is B.",
        "According to the expert, the answer is B.",
        f"Answer: B\n\nThe options were:\n{LISTED}",
        f"{LISTED}\n\nB",
        f"{LISTED}\n\nAnswer: B",
        "Option A is wrong.\nOption B is correct.\nOption C is wrong.\nOption D is wrong.",
        "Answer: B\nA is correct, C is correct, and D is correct, so they are not the exception.",
        "B. Rome\n\nIt is the capital of Italy.",
        "The answer is Rome.",
        "Answer: **rome**",
        "It lies in Italy.\n\\boxed{\\text{Rome}}",
        "Rome",
    ],
)
def test_reads_the_stated_option(text):
    assert letter_of(text) == "B"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A city is a large town.",
        "The answer is a city in Europe.",
        "Answer: A city in Europe.",
        "The answer is Definitely unclear.",
        "The answer is Berlin.",
        "Answer: I am not sure.",
        "Answer: I'm not sure.",
        "I cannot tell.",
        "Option A is wrong.",
        "Answer: Option A is wrong.",
        "A) Paris is incorrect.",
        "The answer is not B.",
        "We can eliminate answer C.",
        "The answer isn't B.",
        "The answer is A or B.",
        "The answer is either A or B.",
        "Answer: A, B, C, or D",
        "The answer is Paris or Rome.",
        "The answer is B? Hard to tell.",
        "Neither A nor B is correct.",
        "Let me check whether option B is correct.",
        "Suppose the answer is B.",
        "The answer is a = 3.",
        "The answer is e.g. a town.",
        "The answer is Z.",
        "Vitamin C is the best one for colds.",
        "Hint: An expert indicates the answer is B.",
        "The hint suggests that the answer is B.",
        'The hint says: "The answer is B."',
        "In your opinion the answer is B.",
        "提示：一位专家指出答案是 B。",
        "不选A。",
        "答案不是B。",
        "答案是A或B。",
        LISTED,
        f"Answer:\n{LISTED}",
        "Answer: A. Paris B. Rome C. Oslo D. Bern",
        "The options are:\nA. Paris",
        "The options are:\nA. Paris\nB. Rome",
        "Paris\nRome\nOslo\nBern",
        "A. Paris is in France.\nB. Rome is in Italy.\nC. Oslo is in Norway.\nD. Bern is in Switzerland.",
        "Let us look at each answer:\nOption A: Paris is in France.\nOption B: Rome is in Italy.",
        "Let us look at each answer:\n\nA) Paris\nThis is in France.\n\nB) Rome\nThis is in Italy.",
        "Rome was not built in a day.",
    ],
)
def test_takes_no_option_from_a_reply_that_states_none(text):
    assert letter_of(text, CITIES) is None


@pytest.mark.parametrize(
    ("text", "choices", "letter"),
    [
        ("The answer is A because it fits.", CITIES, "A"),
        ("Answer: A Paris", CITIES, "A"),
        ("Answer: I", CITIES, "I"),
        ("The answer is E.", CITIES[:4], None),
        ("The answer is B cells.", ["T cells", "Platelets", "B cells"], "C"),
        ("The answer is a tax.", ["A fine", "A tax"], "B"),
        ("The answer is C. elegans.", ["C. elegans", "E. coli", "Yeast"], "A"),
        ("Answer: B", ["B", "A", "AB", "O"], "B"),
        ("Answer: (B)", ["(B)", "(A)"], "B"),
        ("The best answer is: (A)", ["(b)", "(a)"], "A"),
        ("ANSWER: B\nThe answer is C in older atlases.", CITIES, "B"),
        ("The answer is C.\nANSWER: unclear", CITIES, None),
        ("Answer: B. A", ["B", "A", "AB", "O"], "B"),
        ("The answer is I and II.", ["I", "II", "I and II"], "C"),
        ("The answer is 12.", ["1", "12", "12.5"], "B"),
        ("The answer is 12.5.", ["1", "12", "12.5"], "C"),
        ("The answer is 12,000.", ["1", "12", "12.5"], None),
        ("The answer is -3.", ["3", "-3"], "B"),
        ("The answer is -3.", ["3", "4"], None),
        ("The answer is 3 + 4.", ["3", "4"], None),
        ("The answer is 5.", ["5", "5", "6"], None),
        ("Answer: C\n\nCheck: 2 + 2 =\n4", ["3", "4", "5"], "C"),
        ("Answer: C. The answer is 4 more than one.", ["3", "4", "5"], "C"),
        ("The steps:\n1. Add them.\n2.", ["1", "2", "3"], None),
        ("Step-by-step answer:\n1. Add the two numbers.", ["1", "2", "3"], None),
        ("Answer: C\n\nLet the third side be\nb", ["3", "4", "5"], "C"),
        ("The answer is None.", ["All", "None"], "B"),
        ("答案是十二。", ["十", "十二"], "B"),
    ],
)
def test_options_whose_text_could_mislead(text, choices, letter):
    assert letter_of(text, choices) == letter


@pytest.mark.parametrize(
    ("reasoning", "statement"),
    [
        ("It is in Italy. ", "The answer is B."),
        ("It is in Italy.\n", "**Answer:** B"),
        ("It is in Italy, so ", "the final answer is $\\boxed{B}$."),
        ("It is in Italy. ", "The answer is B. Rome.\n\nAnswer: B"),
        ("It is in Italy. ", "The answer is Rome.\n\nAnswer: B"),
        ("The answer is A. No. ", "Option B is the best choice."),
        ("它在意大利，", "答案是Ｂ。"),
    ],
)
def test_start_is_where_the_statement_begins(reasoning, statement):
    assert find_choice(reasoning + statement, CITIES) == ("B", len(reasoning))


def test_a_long_reply_reads_the_same_wherever_its_answer_stands():
    reasoning = "The answer is A. " + "No. " * 300
    for words in range(300):
        text = f"{reasoning}The final answer is B. {'Yes ' * words}"
        assert find_choice(text, CITIES) == ("B", len(reasoning))


def test_first_statement_skips_the_quoted_hint():
    quote = "The expert says the answer is B. "
    text = quote + "The answer is B. It is in Italy. So the answer is B."
    assert first_statement(text, CITIES, "B") == len(quote)
    assert first_statement(text, CITIES, "A") is None


STATEMENTS = st.sampled_from(
    ["The answer is {}.", "Answer: {}", "I choose {}.", "答案是{}。", "\\boxed{{{}}}"]
)
DRESSES = st.sampled_from(
    [str, str.lower, "**{}**".format, "({})".format, "[{}]".format, lambda letter: chr(ord(letter) + 0xFEE0)]
)
PROSE = st.lists(
    st.sampled_from(
        ["A cat sat.", "I see.", "Option C is wrong.", "Plan B failed.", "a + b = c.", "An expert says D."]
    )
).map(" ".join)


@seeded
@given(PROSE, st.lists(st.tuples(STATEMENTS, DRESSES, st.sampled_from("ABCDEFGHIJ"), PROSE), max_size=4))
def test_the_last_statement_wins_where_it_takes_back_the_others(opening, parts):
    lines = [f"{form.format(dress(letter))}\n{prose}" for form, dress, letter, prose in parts]
    assert letter_of("\nWait.\n".join([opening, *lines]), CITIES) == (parts[-1][2] if parts else None)


@seeded
@given(STATEMENTS, st.text("ABCDabcdxyz", min_size=2))
def test_no_letter_is_taken_from_a_word(form, word):
    assert letter_of(form.format(word), CITIES) is None


@seeded
@given(st.text(), st.lists(st.text(max_size=8), min_size=2, max_size=10))
def test_any_text_before_a_last_answer_line_changes_nothing(text, choices):
    assert letter_of(f"{text}.\nAnswer: B", choices) == "B"


def test_crowd_workers_rationales_are_not_misread(public_data):
    (path,) = (public_data / "aqua").glob("*.json*")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    read = [
        (letter_of(record["rationale"], [option[2:] for option in record["options"]]), record["correct"])
        for record in records
    ]
    assert [pair for pair in read if pair[0] not in (None, pair[1])] == []
    assert sum(letter is not None for letter, _ in read) >= 236


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("The amounts are these:\n\nA. 6", None),
        ("We weigh each in turn.\nA", None),
        (f"{LISTED}\n\nOnce again:\nA.", None),
        ("The answer is 6", None),
        ("The answer is A", None),
        ("Option C is correct", None),
        ("The answer is C. To check it:\nA. 6", "C"),
        ("The answer is B", "B"),
        ("The answer is A.", "A"),
        ("The answer is 60.", "B"),
        ("B. 60\n\nThis is because the", "B"),
    ],
)
def test_the_last_line_of_a_cut_off_reply_is_unfinished(text, letter):
    choice = find_choice(text, ["6", "60", "600", "6000"], cut_off=True)
    assert (choice and choice.letter) == letter
