"""What other libraries need for the same work, with their models loaded before the clock starts."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from interfaces import EN_DE, ENGINE, timed

from prephrase.text import sentence_spans
from prephrase_models.catalogue import catalogue
from prephrase_models.devices import CORES
from prephrase_models.engines.t5 import prompts_of
from prephrase_models.runtime import load_tokenizer
from prephrase_models.store import Store

_BATCH_SIZES = (32, 64, 128)


def check_torch_has_all_cores():
    import torch

    assert torch.get_num_threads() >= CORES, "a variable such as MKL_NUM_THREADS holds torch back"


def bare_ctranslate2(sources):
    """A run of the fastest set-up: text in, text out, sorted by length, on all cores."""
    import ctranslate2

    entry = catalogue()[ENGINE]
    folder, prompt = Store().fetch(entry), prompts_of(entry)["-".join(EN_DE)]
    tokenizer = load_tokenizer(folder)
    model = ctranslate2.Translator(str(folder), inter_threads=CORES, intra_threads=1)

    def translate(texts, size):
        # The model skips sentences unless it gets them one at a time.
        sentences = [span.of(text) for text in texts for span in sentence_spans(text, "en")]
        inputs = sorted((tokenizer.encode(prompt + each).tokens for each in sentences), key=len)

        def decode(start):
            batch = inputs[max(start - size, 0) : start]
            limit = 3 * len(batch[-1])
            results = model.translate_batch(batch, beam_size=1, max_decoding_length=limit)
            return [tokenizer.decoder.decode(result.hypotheses[0]) for result in results]

        with ThreadPoolExecutor(CORES) as workers:
            return list(workers.map(decode, range(len(inputs), 0, -size)))

    translate(sources[:8], 4)
    runs = [partial(translate, sources, size) for size in _BATCH_SIZES]
    return min(runs, key=lambda run: timed(run)[1])


def simalign(pairs, method):
    """The links and the seconds, with its default model. `method` is inter (argmax) or itermax."""
    from simalign import SentenceAligner

    check_torch_has_all_cores()
    letter = {"inter": "a", "itermax": "i"}[method]
    aligner = SentenceAligner("google-bert/bert-base-multilingual-cased", matching_methods=letter)

    def align(some):
        return [aligner.get_word_aligns(*map(list, pair))[method] for pair in some]

    align(pairs[:3])
    return timed(partial(align, pairs))


def sentence_transformers(hub, texts):
    """The vectors and the seconds."""
    from sentence_transformers import SentenceTransformer

    check_torch_has_all_cores()
    model = SentenceTransformer(hub, device="cpu")
    model.encode(texts[:3])
    return timed(partial(model.encode, texts))
