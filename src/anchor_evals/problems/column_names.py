"""The names that people give their columns."""

import re
import unicodedata


def _names(common: str, fallback: str = "") -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(common.split()), tuple(fallback.split())


# Field -> (common names, names that count only where no common one is present), as `plain` spells them.
NAMES = {
    "id": _names("id", "questionid problemid uniqueid sampleid qid uid 编号 題號 题号 序号"),
    "question": _names(
        "question problem questiontext modifiedquestion modifiedproblem perturbedquestion "
        "newquestion newproblem adaptedquestion adaptedproblem variantquestion 新题目 新问题 "
        "题目 題目 问题 問題 题干 试题 改编题目 改编问题 改编题 修改后题目 修改后问题",
        "questions prompt input query q",
    ),
    "answer": _names(
        "answer correctanswer finalanswer goldanswer referenceanswer expectedanswer answerkey groundtruth "
        "modifiedanswer perturbedanswer newanswer adaptedanswer variantanswer 新答案 "
        "答案 标准答案 標準答案 正确答案 正確答案 参考答案 改编答案 修改后答案",
        "answers target gold label correct correctoption expected ans a",
    ),
    "answer_index": _names("answerindex"),
    "answer_number": _names(""),
    "answer_letter": _names("answerletter"),
    "answer_text": _names("answertext"),
    "original_question": _names(
        "originalquestion originalproblem origquestion originquestion questionoriginal "
        "原题 原題 原题目 原问题 原始题目 原始问题",
        "original",
    ),
    "original_answer": _names(
        "originalanswer origanswer originanswer answeroriginal 原答案 原题答案 原題答案 原始答案"
    ),
    "choices": _names("choices options answerchoices 选项 選項"),
    "wrong_answers": _names(""),
    "open_ended": _names("openended"),
    "reasoning": _names(
        "reasoning", "rationale solution explanation working cot 解析 解答 推理 推理过程 解题过程"
    ),
    "original_reasoning": _names("originalreasoning", "originalrationale originalsolution 原题解析 原解析"),
    "category": _names("category", "subject type topic domain 类别 類別 分类 类型 科目 学科 题型"),
    "family": _names("family", "题族"),
}
# A question asked without these is another question.
CONTEXT_NAMES = (
    "context",
    "passage",
    "article",
    "story",
    "body",
    "instruction",
    "input",
    "材料",
    "背景",
    "文章",
)
IMAGE_NAMES = ("image", "images", "imagepath", "imageurl", "img", "图片", "图像")

_OPTION = re.compile(r"(?:option|choice|answer|opt|op|选项|選項)([a-z]|[0-9]{1,2})|([a-z])(?:选项)?")
_WRONG_ANSWER = re.compile(
    r"(?:(?:incorrect|wrong)(?:answer|option|choice)?|distractor|错误答案|错误选项|干扰项)(?:[a-z]|[0-9]{1,2})?"
)


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def option_place(name: str) -> int | None:
    """Where a column such as `B`, `option_b` or `choice2` comes among the options (A is 1)."""
    key = plain(name)
    if key in ("options", "choices", "answers", "q") or not (match := _OPTION.fullmatch(key)):
        return None
    mark = match[1] or match[2]
    return int(mark) if mark.isdigit() else ord(mark) - ord("a") + 1


def is_wrong_answer(name: str) -> bool:
    """Whether a column is named as GPQA's `Incorrect Answer 1` or SciQ's `distractor1` is."""
    return bool(_WRONG_ANSWER.fullmatch(plain(name)))


def is_named(name: str, field: str) -> bool:
    """Whether `name` is one that people give the column for `field`."""
    common, fallback = NAMES[field]
    return plain(name) in common + fallback
