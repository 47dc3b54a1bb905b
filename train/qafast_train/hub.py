"""Loading a Hugging Face model, by name or folder, without running any code of its own."""

from typing import Any

import torch
import transformers

from qafast.errors import ModelError


def load_pretrained(
    name: str, kind: Any, task: str, tokenizer_name: str | None = None, revision: str | None = None
) -> tuple[Any, Any]:
    """The tokenizer, and the model as the Auto class `kind` makes it, in fp32."""
    messages: Any = transformers.logging
    messages.set_verbosity_error()
    messages.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            tokenizer_name or name,
            revision=revision if tokenizer_name in (None, name) else None,
            trust_remote_code=False,
        )
        model, report = kind.from_pretrained(
            name,
            revision=revision,
            trust_remote_code=False,
            output_loading_info=True,
            dtype=torch.float32,
        )
    except Exception as error:  # each kind of file has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name}: cannot be loaded: {cause}") from None
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 2:  # transformers made one up
        raise ModelError(f"{tokenizer_name or name}: has no tokenizer files")
    if report["missing_keys"]:
        raise ModelError(f"{name}: is not trained to {task}")
    return tokenizer, model.eval()
