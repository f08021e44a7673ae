"""Where training starts: a pretrained model, or a small new one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair
from prephrase_models.download import cached_model
from prephrase_models.store import first_line
from prephrase_models.trained import WEIGHTS, is_trained

FRESH = "fresh"
MAX_TOKENS = 512
PAD, END = 0, 1

_VOCABULARY = 6_000
_WIDTH, _HEADS = 192, 4

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def fresh_tokenizer(texts: Iterable[str], size: int = _VOCABULARY) -> Any:
    """Subwords of bytes, so that no character is unknown."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=3,
        special_tokens=["<pad>", "</s>", "<unk>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A </s>", special_tokens=[("</s>", END)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def fresh_seq2seq(vocabulary: int) -> Any:
    # Pegasus is the plain Transformer: normalisation first, and sinusoidal positions.
    config = transformers.PegasusConfig(
        vocab_size=vocabulary,
        d_model=_WIDTH,
        encoder_layers=3,
        decoder_layers=2,
        encoder_attention_heads=_HEADS,
        decoder_attention_heads=_HEADS,
        encoder_ffn_dim=3 * _WIDTH,
        decoder_ffn_dim=3 * _WIDTH,
        activation_function="relu",
        max_position_embeddings=4 * MAX_TOKENS,
        scale_embedding=True,
        normalize_before=True,  # The converter asks for these two.
        normalize_embedding=False,
        init_std=0.04,
        pad_token_id=PAD,
        eos_token_id=END,
        decoder_start_token_id=PAD,
        attn_implementation="eager",
    )
    return transformers.PegasusForConditionalGeneration(config)


def fresh_encoder(vocabulary: int) -> Any:
    config = transformers.BertConfig(
        vocab_size=vocabulary,
        hidden_size=128,
        num_hidden_layers=3,
        num_attention_heads=_HEADS,
        intermediate_size=384,
        hidden_act="relu",
        attention_probs_dropout_prob=0.0,
        max_position_embeddings=MAX_TOKENS,
        initializer_range=0.04,
        pad_token_id=PAD,
        attn_implementation="eager",
    )
    return transformers.BertModel(config)


def pretrained(base: str, languages: LanguagePair) -> tuple[Any, Any]:
    """A sequence-to-sequence model and its tokenizer, set to read and write these languages."""
    from ctranslate2.converters.transformers import _MODEL_LOADERS

    try:
        folder = str(Path(base, WEIGHTS) if is_trained(base) else cached_model(base))
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).float()
    except Exception as error:
        cause = first_line(error)
        raise SetupError(f"cannot load {base} as a sequence-to-sequence model: {cause}") from None
    # Better to say so now than after hours of training.
    if type(model.config).__name__ not in _MODEL_LOADERS or not tokenizer.is_fast:
        raise SetupError(f"{base} cannot be run as int8; use a T5, mT5, BART or mBART model")
    if codes := getattr(tokenizer, "lang_code_to_id", None):
        known = {code.partition("_")[0]: code for code in codes}
        if missing := set(languages) - known.keys():
            raise SetupError(f"{base} does not know the language {min(missing)!r}")
        tokenizer.src_lang, tokenizer.tgt_lang = known[languages.source], known[languages.target]
    return model, tokenizer
