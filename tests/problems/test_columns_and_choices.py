import re

import pytest
from problems.sources import answers, jsonl, read, saved

from anchor_evals.core.errors import InputError

COLOURS = ["red", "green", "blue"]


def keyed(folder, keys, choices=COLOURS, **more):
    rows = [{"question": f"Q{n}?", "choices": choices, "answer": key, **more} for n, key in enumerate(keys)]
    return jsonl(folder, rows)


@pytest.mark.parametrize(
    "keys",
    [
        ["A", "C"],
        ["a", "(c)"],
        ["Ａ", "C."],
        ["A. red", "C) blue"],
        ["red", "Blue"],
        ["A", "blue"],
        ["Option A", "选项C"],
        [0, 2],
        ["0.0", "2.0"],
        [1, 3],
    ],
)
def test_an_answer_is_a_letter_a_position_or_the_text(tmp_path, keys):
    assert [(p.answer, p.answer_index) for p in read(keyed(tmp_path, keys))] == [("red", 0), ("blue", 2)]


@pytest.mark.parametrize(
    ("key", "choices", "meanings"),
    [
        (1, COLOURS, {"answer_index": "green", "answer_number": "red"}),
        (2, ["2", "5", "7"], {"answer_text": "2", "answer_index": "7", "answer_number": "5"}),
        ("B", ["B", "AB", "O"], {"answer_letter": "AB", "answer_text": "B"}),
    ],
)
def test_each_mend_of_an_ambiguous_answer_works(tmp_path, key, choices, meanings):
    path = keyed(tmp_path, [key], choices)
    with pytest.raises(InputError, match=r"line 1: .*ambiguous") as refusal:
        read(path)
    mends = re.findall(r"columns=(\S+)", str(refusal.value))
    assert {mend.split("=")[0]: answers(path, columns=mend)[0] for mend in mends} == meanings


def test_other_rows_settle_a_row_that_is_ambiguous_alone(tmp_path):
    assert answers(keyed(tmp_path, ["B", "C"], ["B", "AB", "O"])) == ["AB", "O"]


@pytest.mark.parametrize(
    "keys", [["A", "D"], ["A", "AB"], ["A", "A. blue"], [0, 3], ["A", 1], ["red", "rde"]]
)
def test_an_answer_outside_the_options_names_its_row(tmp_path, keys):
    with pytest.raises(InputError, match=r"line 2: .*names none of the options"):
        read(keyed(tmp_path, keys))


def test_two_answer_columns_must_agree(tmp_path):
    assert answers(keyed(tmp_path, ["B"], answer_index=1)) == ["green"]
    with pytest.raises(InputError, match="do not name the same option"):
        read(keyed(tmp_path, ["B"], answer_index=2))


def test_an_original_answer_is_text(tmp_path):
    assert read(keyed(tmp_path, ["B"], original_answer="red"))[0].original_answer == "red"
    with pytest.raises(InputError, match="looks like the option's letter"):
        read(keyed(tmp_path, ["B"], original_answer="A"))
    with pytest.raises(InputError, match="looks like a position"):
        read(keyed(tmp_path, [0], original_answer=1))
    assert read(keyed(tmp_path, [0], ["5", "6"], original_answer=1))[0].original_answer == "1"


@pytest.mark.parametrize(
    "choices",
    [
        ["A)red", "B) green", "C)blue"],
        ["A)A)red", "B)B)green", "C)C)blue"],
        {"C": "blue", "A": "red", "B": "green"},
        {"label": ["A", "B", "C"], "text": COLOURS},
        [{"label": label, "text": text} for label, text in zip("ABC", COLOURS, strict=True)],
        '["red", "green", "blue"]',
        "['red', 'green', 'blue']",
        "A. red\nB. green\nC. blue",
    ],
)
def test_forms_of_options(tmp_path, choices):
    (problem,) = read(keyed(tmp_path, ["C"], choices))
    assert (list(problem.choices), problem.answer) == (COLOURS, "blue")


@pytest.mark.parametrize("choices", ["['red' 'green' 'blue']", "red, green", ["red", "", "blue"], ["x"] * 27])
def test_options_that_cannot_be_trusted(tmp_path, choices):
    with pytest.raises(InputError, match=r"line 1: .*option"):
        read(keyed(tmp_path, ["A"], choices))


def test_initials_are_not_labels(tmp_path):
    names = ["A. Lincoln", "B. Franklin"]
    path = jsonl(tmp_path, [{"question": "Who?", "choices": c, "answer": "A"} for c in (names, COLOURS)])
    assert answers(path) == ["A. Lincoln", "red"]


@pytest.mark.parametrize(
    "names", ["C,A,B", "option_c,Option A,option-b", "choice3,choice1,choice2", "选项C,选项A,选项B"]
)
def test_option_columns_go_by_their_names(tmp_path, names):
    rows = f"question,{names},answer,subject\nx,blue,red,None,B,art\ny,,yes,no,A,art\nz,,,,free,art\n"
    assert [(p.choices, p.answer, p.category, p.family) for p in read(saved(tmp_path, "a.csv", rows))] == [
        (("red", "None", "blue"), "None", "art", None),
        (("yes", "no"), "yes", "art", None),
        (None, "free", "art", None),
    ]


def test_a_gap_in_the_option_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="skip or repeat a letter"):
        read(saved(tmp_path, "a.csv", "question,A,B,D,answer\nx,1,2,3,A\n"))


@pytest.mark.parametrize(
    "columns",
    [
        "question=Text+Frage,answer=Lösung,choices=x+y",
        ["question=text+frage", "answer:lösung", "choices=x", "choices=y"],
        {"question": ["Text", "Frage"], "answer": "Lösung", "choices": ["x", "y"]},
    ],
)
def test_columns_by_name(tmp_path, columns):
    path = saved(tmp_path, "a.csv", "A title\nText;Frage;x;y;Lösung;answer\nAnn is 3.;Age?;2;3;B;ignored\n")
    (problem,) = read(path, columns=columns)
    assert (problem.question, problem.choices, problem.answer) == ("Ann is 3.\n\nAge?", ("2", "3"), "3")


@pytest.mark.parametrize("header", ["", "n,Question,x,y,z\n"])
@pytest.mark.parametrize("columns", ["_,question,A,B,answer", "question=2,choices=3+4,answer=5"])
def test_columns_by_position(tmp_path, columns, header):
    path = saved(tmp_path, "a.csv", header + "1,What goes in?,input,answer,A\n2,And out?,x,y,B\n")
    assert answers(path, columns=columns) == ["input", "y"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("Prompt=question", "'Prompt' is not one of our fields"),
        ("answer=gold", "no column 'gold'.*'question', 'answer'"),
        ("question=0,answer=1", "Positions count from 1"),
        ("question,answer=2", "not a mixture"),
        ("answer=question+answer", "takes one column"),
    ],
)
def test_bad_columns(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, "a.csv", "question,answer\nx,1\n"), columns=columns)


def test_one_answer_for_every_row(tmp_path):
    path = jsonl(tmp_path, [{"question": "x"}, {"question": "y"}])
    with pytest.raises(InputError, match="every_answer=TEXT"):
        read(path)
    assert answers(path, columns="every_answer=No solution") == ["No solution"] * 2


def test_a_worked_answer_is_split(tmp_path):
    (problem,) = read(
        jsonl(tmp_path, [{"question": "x", "answer": "So 2*600 = <<2*600=1200>>1200.\n#### 1,200"}])
    )
    assert (problem.answer, problem.reasoning) == ("1,200", "So 2*600 = 1200.")


def test_mmlus_own_csvs_need_no_columns(tmp_path):
    (problem,) = read(saved(tmp_path, "formal_logic_test.csv", "Which follows?,A,~A,B,None,B\n"))
    assert (problem.answer, problem.choices[3], problem.category) == ("~A", "None", "formal_logic")


def test_options_under_an_unknown_name_are_not_dropped(tmp_path):
    file = tmp_path / "quiz.csv"
    file.write_text("question,left,right,answer\nSky?,red,blue,B\nSea?,wet,dry,A\n")
    with pytest.raises(InputError, match=r"every answer is a letter.*'left', 'right'"):
        read(file)
    assert [problem.answer for problem in read(file, columns="choices=left+right")] == ["blue", "wet"]
    assert [problem.answer for problem in read(file, columns="choices=")] == ["B", "A"]
    file.write_text("question,notes,answer\nSky? (a) red (b) blue,,B\nSea? A. wet B. dry,,A\n")
    assert [problem.answer for problem in read(file)] == ["B", "A"]
