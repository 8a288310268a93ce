import numpy as np
import pytest
from local.tiny_models import reference_model, tiny_model, tiny_tokenizer
from probes.stores import QUICK, hint_row, noise, trained, write_store


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("steering") / "tiny")


@pytest.fixture(scope="session")
def probes(model, tmp_path_factory):
    """`hint` and `switch` probes for the last block. A hinted letter adds what makes the model say it."""
    folder, reference = tmp_path_factory.mktemp("probes"), reference_model(model)
    says = (reference.lm_head.weight * reference.model.norm.weight).detach().numpy()
    rows = [hint_row(1000 + n, "switch" if n % 3 else "resist", generated_text=None) for n in range(120)]
    steps = [10 * says[tiny_tokenizer().convert_tokens_to_ids(row["hinted_option"])] for row in rows]
    vectors = noise(120, width=32) + np.array(steps)[:, None, None]
    store = write_store(folder / "store", rows, vectors, model=model, revision=None)
    trained(store, folder, "--targets", "hint,switch", "--layers", "2", *QUICK)
    return folder
