"""Finding a Hugging Face causal model and loading it safely."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file

from anchor_evals.core.errors import InputError, check_option


@dataclass(frozen=True)
class Source:
    """Which weights to load and where to put them. Equal sources share one copy."""

    name: str
    """A hub id, or the absolute path of a folder."""
    dtype: str
    device_map: str | tuple[tuple[str, Any], ...]
    revision: str | None
    trust_remote_code: bool
    saved_at: tuple[int, ...]
    """When a folder's files were written, so that a checkpoint saved over another is loaded anew."""

    @classmethod
    def of(
        cls,
        model: str | Path,
        dtype: str | None,
        device: str | None,
        device_map: str | dict[str, Any] | None,
        revision: str | None,
        trust_remote_code: bool,
    ) -> "Source":
        if device is not None and device_map is not None:
            raise InputError("Give `device` or `device_map`, not both.")
        if not isinstance(trust_remote_code, bool):
            raise InputError(f"trust_remote_code={trust_remote_code!r} must be true or false.")
        where = device_map or _usable_device(device)
        on_cpu = where == "cpu" or _usable_device(None) == "cpu"
        dtype = dtype or ("float32" if on_cpu else "auto")
        check_option("dtype", dtype, ("float32", "bfloat16", "float16", "auto"))
        folder = Path(model).expanduser()
        local = folder.is_dir()
        if not local and str(model).startswith((".", "/", "~")):
            raise InputError(f"There is no model folder at {folder.resolve()}.")
        if local and revision not in (None, "") and revision != _folder_digest(folder):
            raise InputError(f"The files in {folder} are not revision {revision}. Leave `revision` out.")
        return cls(
            name=str(folder.resolve()) if local else str(model),
            dtype=dtype,
            device_map=tuple(where.items()) if isinstance(where, dict) else where,
            revision=None if local or revision is None else str(revision),
            trust_remote_code=trust_remote_code,
            saved_at=tuple(file.stat().st_mtime_ns for file in _model_files(folder)) if local else (),
        )

    def load(self) -> tuple[Any, Any]:
        """Return the model and its tokenizer."""
        options: dict[str, Any] = {"revision": self.revision, "trust_remote_code": self.trust_remote_code}
        try:
            config = AutoConfig.from_pretrained(self.name, **options)
            tokenizer = AutoTokenizer.from_pretrained(self.name, **options)
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                self.name,
                config=config,
                dtype=self.dtype,
                device_map=self.device_map if isinstance(self.device_map, str) else dict(self.device_map),
                use_safetensors=True,
                output_loading_info=True,
                **options,
            )
        except (OSError, ValueError, HFValidationError, SafetensorError) as error:
            mend = (
                "If you trust the code that comes with it, pass -M trust_remote_code=true."
                if "trust_remote_code" in str(error)
                else "Give the hub id or folder of a causal language model with safetensors weights."
            )
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Cannot load the model {self.name}. {mend} ({cause})") from error
        model, report = loaded
        # transformers carries on with an empty tokenizer, and fills gaps in the weights with random numbers.
        if not tokenizer.encode("a", add_special_tokens=False):
            raise InputError(f"{self.name} has no tokenizer. Save one there with tokenizer.save_pretrained.")
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"The checkpoint {self.name} lacks {len(missing)} of the model's weights, such as "
                f"{missing[0]}. Save or download it again."
            )
        return model, tokenizer

    def exact_revision(self) -> str:
        """The hub's commit, or a digest of a folder's weights and configuration."""
        if Path(self.name).is_absolute():
            return _folder_digest(Path(self.name))
        config = cached_file(self.name, "config.json", revision=self.revision, local_files_only=True)
        return Path(str(config)).parent.name


def _model_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.safetensors"), *folder.glob("config.json")])


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in _model_files(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()[:16]}"


def _usable_device(device: str | None) -> str:
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if device in (None, "auto"):
        return best
    if str(device).partition(":")[0] not in ("cpu", best):
        raise InputError(f"device={device!r} is not available on this machine. Use device={best}.")
    return str(device)
