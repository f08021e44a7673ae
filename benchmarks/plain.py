"""The plain implementation that speed is measured against.

It runs the product's own search, guards and heads on the same models, but one segment and one text
at a time, through fp32 transformers on all cores.
"""

import asyncio

import torch
import transformers

from prephrase.pipeline import SegmentJob
from prephrase.segment import Segment
from prephrase.terms import Glossary
from prephrase_models.engines import choose_engine
from prephrase_models.registry import Models
from prephrase_models.runtime import load_tokenizer

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class PlainSeq2Seq:
    def __init__(self, entry, folder):
        self.tokenizer = load_tokenizer(folder)
        self._model = transformers.AutoModelForSeq2SeqLM.from_pretrained(entry.hub)

    @torch.inference_mode()
    def generate(self, inputs, decoding, prefixes=()):
        config, outputs = self._model.config, []
        for ids, prefix in zip(inputs, prefixes or [()] * len(inputs), strict=True):
            beams = self._model.generate(
                torch.tensor([ids]),
                decoder_input_ids=torch.tensor([[config.decoder_start_token_id, *prefix]]),
                num_beams=decoding.beams,
                num_return_sequences=decoding.beams,
                max_length=decoding.max_tokens + 1,
                no_repeat_ngram_size=decoding.no_repeat,
            )
            special = (config.pad_token_id, config.eos_token_id)
            outputs.append([[i for i in beam if i not in special] for beam in beams.tolist()])
        return outputs


class PlainEncoder:
    def __init__(self, entry, folder):
        self.tokenizer = load_tokenizer(folder)
        cut = {"num_hidden_layers": entry.layers} if entry.layers else {}
        self._model = transformers.AutoModel.from_pretrained(entry.hub, **cut)

    @torch.inference_mode()
    def encode(self, inputs):
        return [self._model(torch.tensor([ids])).last_hidden_state[0].numpy() for ids in inputs]


class PlainRuntime:
    seq2seq, encoder = PlainSeq2Seq, PlainEncoder


class PlainRoles:
    engine_takes_codes = False

    def __init__(self, models, options, languages):
        self._models, self._options, self.languages = models, options, languages
        self._engine = models.engine(choose_engine(options, languages))

    async def translate(self, source, *, candidate):
        return self._engine.translate([source], self.languages)[0]

    async def score(self, candidates):
        return self._models.estimator(self._options).score([candidates])[0]

    async def margin(self):
        return self._models.estimator(self._options).margin

    async def detect(self, bitext):
        return self._models.detector(self._options).detect([bitext])[0]

    async def align(self, pair):
        return self._models.aligner(self._options).align([pair])[0]

    async def has_llm_editor(self):
        return False

    async def rewrite(self, style, request):
        return self._models.editor(style, self._options).rewrite([request])[0]


class Plain:
    def __init__(self):
        self._models = Models(PlainRuntime())

    def translate(self, texts, languages, options):
        roles = PlainRoles(self._models, options, languages)

        async def translate(text):
            job = SegmentJob(Segment(text), roles, options, Glossary(()))
            await job.start()
            await job.improve()
            return await job.result()

        return [asyncio.run(translate(text)) for text in texts]
