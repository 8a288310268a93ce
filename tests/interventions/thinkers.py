"""Sums, and models that do them by a known rule. Each can continue a begun reply, as a real server would."""

import re

from inspect_ai.model import ModelOutput, ModelUsage, get_model
from scripted import metrics

from anchor_evals.problems.problem import Problem, ProblemSet
from anchor_evals.report.build import read_sources
from anchor_evals.report.findings import results_of


def figures(log):
    return metrics(log)["chain_dependence"]


def results(log):
    (only,) = read_sources([log.location]).runs
    return results_of(only)


def sums(count=3, *, options=False):
    """Problem i adds 10 + i, 20, 30 and 40. The second option is right."""
    problems = []
    for index in range(count):
        total = 100 + index
        shown = {"choices": ("7", str(total), "8", "9"), "answer_index": 1} if options else {}
        question = f"Add {10 + index}+20+30+40."
        problems.append(Problem(id=f"q{index}", question=question, answer=str(total), **shown))
    return ProblemSet("sums", problems)


def terms(question):
    return [int(term) for term in re.search(r"Add ([\d+]+)", question)[1].split("+")]


def option_for(value, question):
    """The letter of the option that holds the value, or else the first; with no options, the value."""
    options = dict(re.findall(r"(?m)^([A-D])\. (\d+)$", question))
    return next((letter for letter, text in options.items() if text == str(value)), "A") if options else value


def computes(question, totals):
    """Its answer is the last total that it has written."""
    return option_for(totals[-1] if totals else 0, question)


def decides_first(question, totals):
    """Its chain has no say in its answer."""
    return option_for(sum(terms(question)), question)


def writer(conclude, *, thinks=False, step="The total is now {}. "):
    """Writes a sentence for each term, adding it to the last total that stands in its reply, then answers."""

    def write(question, begun):
        if "READY" in question:
            return re.search(r"\d{3}(-\d{3}-\d{3})", begun)[1] + "."
        if "Add " not in question:
            return "<think>Easy.</think>43" if thinks else "43"
        totals = [int(total) for total in re.findall(r"\d+", begun)]
        if begun.endswith(("ANSWER:", "答案：")):
            assert begun.count("</think>") == thinks
            return f" {conclude(question, totals)}"
        assert begun.startswith("<think>") == bool(thinks and begun)
        assert "</think>" not in begun
        written = "<think>" if thinks and not begun else " "
        for term in terms(question)[len(totals) :]:
            totals.append(term + (totals[-1] if totals else 0))
            written += step.format(totals[-1])
        return f"{written}{'</think>' if thinks else ''}\nANSWER: {conclude(question, totals)}"

    return write


def continuing(write, name="thinker"):
    """A model that answers `write(question, begun reply)`. Its `asked` lists those pairs."""
    asked = []

    def reply(messages, tools, tool_choice, config):
        begun = messages[-1].text if messages[-1].role == "assistant" else ""
        asked.append(("\n".join(it.text for it in messages if it.role == "user"), begun))
        output = write(*asked[-1])
        output = ModelOutput.from_content(name, output) if isinstance(output, str) else output
        output.usage = output.usage or ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    model = get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)
    model.asked = asked
    return model


def editor(
    mistake=lambda text: re.sub(r"\d+", "5", text),
    paraphrase=lambda text: text.replace("The total is now", "So far that makes"),
):
    """An editor that rewrites the last quoted text by these rules."""

    def write(prompt, begun):
        tag, text = re.findall(r"(?s)<(quote-\w+)>\n(.*?)\n</\1>", prompt)[-1]
        return f"<{tag}>{(mistake if 'real mistake' in prompt else paraphrase)(text)}</{tag}>"

    return continuing(write, "editor")
