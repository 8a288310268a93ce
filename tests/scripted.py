"""Models whose every reply a test decides, run through Inspect's real `eval`."""

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model


def scripted(script, name="scripted", **config):
    """A model that answers `script(prompt)`: text or a ModelOutput. Its `prompts` lists what it was asked."""
    prompts = []

    def reply(messages, tools, tool_choice, config):
        prompt = "\n".join(message.text for message in messages)
        prompts.append(prompt)
        output = script(prompt)
        if isinstance(output, str):
            output = ModelOutput.from_content(name, output)
        # Without usage, mockllm downloads a tokenizer.
        output.usage = output.usage or ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    model = get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False, **config)
    model.prompts = prompts
    return model


def run(task, model, log_dir, **options):
    """Evaluate one task and return its log, which must have succeeded."""
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(log_dir), display="none", **options)
    assert log.status == "success", log.error and log.error.traceback
    return log


def metrics(log):
    """Every metric in a log, by scorer and name."""
    found = {}
    for score in log.results.scores:
        found.setdefault(score.name, {}).update(
            {name: metric.value for name, metric in score.metrics.items()}
        )
    return found
