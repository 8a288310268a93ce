"""Finding a Hugging Face causal model and loading it safely."""

import logging
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.engine.checkpoints import Checkpoint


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
        """Check a user's arguments, and fill in the defaults."""
        if device is not None and device_map is not None:
            raise InputError("Give `device` or `device_map`, not both.")
        if not isinstance(trust_remote_code, bool):
            raise InputError(f"trust_remote_code={trust_remote_code!r} must be true or false.")
        if dtype == "int8":
            if device not in (None, "auto", "cpu") or device_map not in (None, "cpu"):
                raise InputError("dtype=int8 runs on the CPU only. Leave `device` and `device_map` out.")
            device, device_map = "cpu", None
        where = device_map or _usable_device(device)
        on_cpu = where == "cpu" or _usable_device(None) == "cpu"
        if dtype is None:
            dtype = "float32" if on_cpu else "auto"
        check_option("dtype", dtype, ("float32", "bfloat16", "float16", "int8", "auto"))
        folder = Path(model).expanduser()
        local = folder.is_dir()
        if not local and str(model).startswith((".", "/", "~")):
            raise InputError(f"There is no model folder at {folder.resolve()}.")
        if not local:
            checkpoint = Checkpoint(str(model), None if revision is None else str(revision))
            files = []
        else:
            checkpoint = Checkpoint(str(folder.resolve()))
            if revision not in (None, "") and revision != checkpoint.exact_revision():
                raise InputError(f"The files in {folder} are not revision {revision}. Leave `revision` out.")
            base = checkpoint.base()
            files = checkpoint.weight_files() + (base.weight_files() if base else [])
        return cls(
            name=checkpoint.name,
            dtype=dtype,
            device_map=tuple(where.items()) if isinstance(where, dict) else where,
            revision=checkpoint.revision,
            trust_remote_code=trust_remote_code,
            saved_at=tuple(file.stat().st_mtime_ns for file in files),
        )

    def load(self) -> tuple[Any, Any]:
        """Return the model and its tokenizer."""
        _mute_useless_warnings()
        try:
            return self._load()
        except InputError:
            raise
        except ImportError as error:
            raise InputError(
                f"Cannot load the model {self.name}: it needs a package that is not installed. "
                f"({' '.join(str(error).split())})"
            ) from error
        except (OSError, ValueError, HFValidationError, SafetensorError) as error:
            mend = (
                "If you trust the code that comes with it, pass -M trust_remote_code=true."
                if "trust_remote_code" in str(error)
                else "Give the hub id or folder of a causal language model with safetensors weights."
            )
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Cannot load the model {self.name}. {mend} ({cause})") from error

    def _load(self) -> tuple[Any, Any]:
        checkpoint = Checkpoint(self.name, self.revision)
        base = checkpoint.base()
        if base and self.dtype == "int8":
            raise InputError(
                f"{self.name} is an adapter, which dtype=int8 cannot run. Use dtype=bfloat16, or merge it "
                "into its model with peft's merge_and_unload and save that."
            )
        with_tokenizer = checkpoint if base is None or checkpoint.has_tokenizer() else base
        device_map = self.device_map if isinstance(self.device_map, str) else dict(self.device_map)
        # In their saved dtype, weights are views of their file and take no memory of their own.
        dtype = "auto" if self.dtype == "int8" else self.dtype
        model = (base or checkpoint).load_model(self.trust_remote_code, dtype=dtype, device_map=device_map)
        tokenizer = with_tokenizer.load_tokenizer(self.trust_remote_code)
        if base:
            from anchor_evals.engine.adapters import with_adapter  # peft takes seconds to import.

            model = with_adapter(model, checkpoint, len(tokenizer))
        if self.dtype == "int8":
            from anchor_evals.engine.cpu.int8 import quantise  # A GPU needs no Numba.

            quantise(model)
        return model, tokenizer

    def exact_revision(self) -> str:
        """The hub's commit, or a digest of a folder's weights and configuration."""
        return Checkpoint(self.name, self.revision).exact_revision()


def is_quantised(model: Any) -> bool:
    """Whether the model was loaded with `dtype=int8`."""
    return bool(getattr(model, "runs_in_int8", False))


@cache
def _mute_useless_warnings() -> None:
    """transformers warns of two things that no user of the engine can act on."""

    def mute(module: str, words: str) -> None:
        logging.getLogger(f"transformers.{module}").addFilter(lambda record: words not in record.getMessage())

    # Of a checkpoint's generation settings, only the end tokens are used.
    mute("generation.configuration_utils", "generation flags are not valid")
    if not torch.cuda.is_available():  # The packages that it names need CUDA.
        mute("integrations.hub_kernels", "is falling back to its reference PyTorch implementation")


def _usable_device(device: str | None) -> str:
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if device in (None, "auto"):
        return best
    if str(device).partition(":")[0] not in ("cpu", best):
        raise InputError(f"device={device!r} is not available on this machine. Use device={best}.")
    return str(device)
