"""Tiny Hugging Face models with random weights, and tokenizers of each common kind."""

import tokenizers
import torch
import transformers
from support import PASSAGES
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

MARKS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
BERT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
PAIR = "[CLS] $A [SEP] $B:1 [SEP]:1"
KINDS = {  # the tokenizer, its pair, and the model's sizes
    "bert": ("wordpiece", PAIR, {**BERT, "max_position_embeddings": 96}),
    "distilbert": ("wordpiece", PAIR, {"dim": 16, "hidden_dim": 16, "n_layers": 1, "n_heads": 2}),
    "roberta": ("bytes", "[CLS] $A [SEP] [SEP] $B [SEP]", {**BERT, "type_vocab_size": 1}),
    "deberta-v2": ("metaspace", PAIR, {**BERT, "relative_attention": True, "position_buckets": 64}),
    "xlnet": (
        "metaspace",
        "$A [SEP] $B:1 [SEP]:1 [CLS]:2",
        {"d_model": 16, "d_inner": 16, "n_layer": 1, "n_head": 2},
    ),
}


def build_tokenizer(kind, pair=PAIR):
    tokenizer, alphabet = tokenizers.Tokenizer(models.BPE(unk_token="[UNK]")), []
    if kind == "wordpiece":
        letters = "abcdefghijklmnopqrstuvwxyz0123456789.,?"
        words = [*MARKS.values(), *letters, *(f"##{c}" for c in letters), "the", "mill"]
        tokenizer = tokenizers.Tokenizer(models.WordPiece({w: i for i, w in enumerate(words)}))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens([*MARKS.values()])
    else:
        tokenizer.normalizer = normalizers.NFKC() if kind == "metaspace" else None
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        if kind == "bytes":
            tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
            alphabet = pre_tokenizers.ByteLevel.alphabet()
        options = {"special_tokens": [*MARKS.values()], "initial_alphabet": alphabet}
        trainer = trainers.BpeTrainer(vocab_size=600, show_progress=False, **options)
        tokenizer.train_from_iterator(PASSAGES.values(), trainer)
    special = [("[CLS]", 2), ("[SEP]", 3)]
    tokenizer.post_processor = processors.TemplateProcessing("$A", pair, special)
    return tokenizer


def save_model(folder, architecture, head=True, seed=0):
    kind, pair, sizes = KINDS[architecture]
    side = "left" if architecture == "xlnet" else "right"
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=build_tokenizer(kind, pair), padding_side=side, **MARKS
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), pad_token_id=0, initializer_range=0.5, **sizes
    )
    auto = transformers.AutoModelForQuestionAnswering if head else transformers.AutoModel
    auto.from_config(config).save_pretrained(folder)
    return str(folder)
