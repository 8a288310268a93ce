"""What a hub repository or folder holds: its tokenizer, its weights or adapter, and their revision."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
)
from transformers.integrations.mistral import convert_tekken_tokenizer  # type: ignore[attr-defined]
from transformers.quantizers.auto import AutoHfQuantizer
from transformers.utils.hub import cached_file

from anchor_evals.core.errors import InputError

ADAPTER_CONFIG = "adapter_config.json"
_WHOLE_MODEL_FILES = ("model.safetensors.index.json", "model.safetensors")
_TOKENIZER_FILES = ("tokenizer_config.json", "tokenizer.json", "tekken.json")


@dataclass(frozen=True)
class Checkpoint:
    """A hub id at a revision, or the absolute path of a folder."""

    name: str
    revision: str | None = None

    @property
    def is_folder(self) -> bool:
        """Whether it is on this machine's disk, and not on the hub."""
        return Path(self.name).is_absolute()

    def file(self, name: str, *, download: bool = True) -> Path | None:
        """One of its files, or None where there is none."""
        try:
            found = cached_file(self.name, name, revision=self.revision, local_files_only=not download)
        except (OSError, HFValidationError):
            return None
        return Path(found) if found else None

    def base(self) -> "Checkpoint | None":
        """The model that this is an adapter for, if it is one."""
        file = self.file(ADAPTER_CONFIG)
        if file is None:
            return None
        if any(map(self.file, _WHOLE_MODEL_FILES)):
            raise InputError(
                f"{self.name} holds both a whole model and an adapter, which may or may not have been merged "
                "into it. Put the one that you mean in a folder of its own."
            )
        try:
            settings = json.loads(file.read_bytes())
            name = settings["base_model_name_or_path"].strip()
        except (ValueError, LookupError, AttributeError, TypeError) as error:
            raise InputError(f"{file} does not name a model in base_model_name_or_path. Add it.") from error
        folder = Path(name).expanduser()
        if not folder.is_dir():
            base = Checkpoint(name, settings.get("revision"))
        else:
            base = Checkpoint(str(folder.resolve()))
        if base.file("config.json") is None:
            raise InputError(
                f"{self.name} is an adapter for {name}, where there is no model. "
                f"Correct base_model_name_or_path in {file}."
            )
        return base

    def weight_files(self) -> list[Path]:
        """The files of a folder that decide what the model computes."""
        patterns = ("*.safetensors", "config.json", ADAPTER_CONFIG) if self.is_folder else ()
        return sorted(file for pattern in patterns for file in Path(self.name).glob(pattern))

    def exact_revision(self) -> str:
        """The hub's commit, or a digest of a folder's files and of the model that an adapter is for."""
        if not self.is_folder:
            # The cache has the commit that was loaded, while the hub's branch may have moved on.
            file = self.file("config.json", download=False) or self.file(ADAPTER_CONFIG, download=False)
            if file is None:
                raise InputError(f"{self.name} has left the Hugging Face cache. Run again to download it.")
            return file.parent.name
        digest = hashlib.sha256()
        for file in self.weight_files():
            status = file.stat()
            digest.update(_file_digest(file, status.st_mtime_ns, status.st_size))
        if base := self.base():
            digest.update(base.exact_revision().encode())
        return f"sha256:{digest.hexdigest()[:16]}"

    def has_tokenizer(self) -> bool:
        """An adapter may be saved without one."""
        return any(map(self.file, _TOKENIZER_FILES))

    def load_tokenizer(self, trust_remote_code: bool) -> Any:
        """Its tokenizer, with the chat template wherever that was saved."""
        # mistral-common's own tokenizer cannot read control tokens from a rendered template.
        tokenizer = AutoTokenizer.from_pretrained(
            self.name, revision=self.revision, trust_remote_code=trust_remote_code, mistral_format=False
        )
        # It would take spaces out of a reply, or warn on each run that it will not.
        tokenizer.clean_up_tokenization_spaces = False
        # transformers carries on with an empty tokenizer.
        if not tokenizer.encode("a", add_special_tokens=False):
            raise InputError(f"{self.name} has no tokenizer. Save one there with tokenizer.save_pretrained.")
        # Models that also read images keep the template with their processor.
        if not tokenizer.chat_template and (file := self.file("chat_template.json")):
            tokenizer.chat_template = json.loads(file.read_bytes()).get("chat_template")
        # Some of Mistral's models have no template, and mistral-common writes one from this file.
        if not tokenizer.chat_template and (file := self.file("tekken.json")):
            tokenizer = convert_tekken_tokenizer(str(file))
            tokenizer.name_or_path = self.name
        return tokenizer

    def load_model(self, trust_remote_code: bool, **options: Any) -> Any:
        """Its weights. A model that also reads images, as mistral3 does, is used for its text alone."""
        options |= {"revision": self.revision, "trust_remote_code": trust_remote_code}
        config = AutoConfig.from_pretrained(
            self.name, revision=self.revision, trust_remote_code=trust_remote_code
        )
        quantisation = getattr(config, "quantization_config", None)
        # transformers would read the whole numbers as if they were the weights.
        if quantisation and not AutoHfQuantizer.supports_quant_method(quantisation):  # type: ignore[no-untyped-call]
            raise InputError(
                f"{self.name} was quantised by {quantisation['quant_method']}, which transformers cannot "
                "read. Use the model that it was made from."
            )
        kind = type(config)
        with_images = kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and kind not in MODEL_FOR_CAUSAL_LM_MAPPING
        loader: Any = AutoModelForImageTextToText if with_images else AutoModelForCausalLM
        model, report = loader.from_pretrained(
            self.name, config=config, use_safetensors=True, output_loading_info=True, **options
        )
        # transformers fills gaps in the weights with random numbers.
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"The checkpoint {self.name} lacks {len(missing)} of the model's weights, such as "
                f"{missing[0]}. Save or download it again."
            )
        return model


@cache
def _file_digest(file: Path, written_at: int, size: int) -> bytes:
    """The time and size are part of the cache's key, so that a file saved anew is read anew."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()
