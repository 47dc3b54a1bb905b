"""Loading a Hugging Face model, by name or folder, without running any code of its own."""

from typing import Any

import torch
import transformers

from qafast.errors import ModelError


def load_pretrained(name: str, kind: Any, task: str) -> tuple[Any, Any]:
    """The tokenizer, and the model as the Auto class `kind` makes it, in fp32."""
    messages: Any = transformers.logging
    messages.set_verbosity_error()
    messages.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, report = kind.from_pretrained(
            name, trust_remote_code=False, output_loading_info=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise ModelError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
    if report["missing_keys"]:
        raise ModelError(f"{name}: is not trained to {task}")
    return tokenizer, model.eval()
