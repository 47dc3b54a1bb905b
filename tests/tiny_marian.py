"""Real Marian models, tiny enough to learn a few sentences by heart in a second."""

import io
import json

import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

# A question, what it is in the other language, and what comes back.
TRIPS = [
    ("Who built the mill?", "qui fit le moulin", "Who made the mill?"),
    ("When was the mill built?", "quand fut le moulin", "when was the mill built"),
    ("Who painted the mill?", "qui peint le moulin", "Who coloured the mill?"),
    ("Who built the dam?", "qui fit la digue", ""),
]


def build_marian(folder):
    """Gives the options that name the models. Each language's are in `folder`, by its code."""
    tokenizer = _tokenizer(folder)
    out = _fitted(tokenizer, [(english, other) for english, other, _ in TRIPS])
    back = _fitted(tokenizer, [(other, english) for _, other, english in TRIPS])
    out.generation_config.num_beams = 2  # the other, like T5, names no number
    for code in "fr", "it":
        for name, model in (f"en-{code}", out), (f"{code}-en", back):
            model.save_pretrained(folder / name)
            tokenizer.save_pretrained(folder / name)
    return "--forward-model", folder / "en-{code}", "--backward-model", folder / "{code}-en"


def _tokenizer(folder):
    model, texts = io.BytesIO(), [text for trip in TRIPS for text in trip]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=90,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
    )
    (folder / "pieces.spm").write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    words = dict.fromkeys(["</s>", "<unk>", *map(pieces.id_to_piece, range(len(pieces))), "<pad>"])
    (folder / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
    return MarianTokenizer(*[str(folder / "pieces.spm")] * 2, str(folder / "vocab.json"))


def _fitted(tokenizer, pairs):
    torch.manual_seed(0)
    padding = tokenizer.pad_token_id
    config = MarianConfig(
        **{"vocab_size": len(tokenizer), "d_model": 32, "max_position_embeddings": 64},
        **{"encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 32},
        **{"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 32},
        **{"pad_token_id": padding, "decoder_start_token_id": padding, "eos_token_id": 0},
        **{"dropout": 0.0, "scale_embedding": True, "init_std": 0.15},
    )
    model, (sources, targets) = MarianMTModel(config), map(list, zip(*pairs, strict=True))
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == padding] = -100
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(100):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return model
