"""Rewrites a second: Prephrase's GGUF editor against a `create_chat_completion` loop.

Both sides get the same file, threads, prompts and token limits, and write one greedy rewrite a
request. The loop reuses its last prompt's beginning, and has no grammar to slow it.
"""

import argparse
import random
import sys
import time
from functools import partial
from pathlib import Path

import platformdirs
from data import translations
from llama_cpp import Llama

from prephrase.roles import EditRequest
from prephrase.segment import Span
from prephrase.text import sentence_spans, token_spans
from prephrase_models.devices import Backend, Devices
from prephrase_models.editors.llm import LlmEditor, questions_for
from prephrase_models.llm.gguf import THREADS, GgufModel

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from large_models.tiny import smollm

BATCH = 16  # As the daemon makes them.


def requests(count, part):
    chance = random.Random(0)
    texts = [row["source"] for row in translations("wmt22.en-de", part)]
    texts = [text for text in texts if len(sentence_spans(text, "en")) == 1 and " " in text]
    for text in chance.sample(texts, count):
        words = token_spans(text)
        first = chance.randrange(len(words) - 1)
        yield EditRequest(text, text, "en", Span(words[first].start, words[first + 1].end))


def loop(model, batch):
    for request in batch:
        [(_, question)] = questions_for(request, 1)
        messages = [{"role": role, "content": text} for role, text in question.turns]
        model.create_chat_completion(messages, temperature=0, max_tokens=question.max_tokens + 6)


def timed(work, items, clock):
    start = clock()
    for at in range(0, len(items), BATCH):
        work(items[at : at + BATCH])
    return len(items) / (clock() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gguf", type=Path, help="default: SmolLM2-135M-Instruct, 8-bit")
    parser.add_argument("--requests", type=int, default=32)
    parser.add_argument("--part", default="test")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    flags = parser.parse_args()
    clock = time.process_time if flags.cpu_time else time.perf_counter
    file = flags.gguf or smollm(platformdirs.user_cache_path("prephrase-tests"))
    model = Devices().load(Backend.LLAMA, file.stat().st_size // 10**6, partial(GgufModel, file))
    threads = {"n_threads": THREADS, "n_threads_batch": THREADS}
    plain = Llama(str(file), n_ctx=2048, n_gpu_layers=-1, verbose=False, **threads)
    ours = LlmEditor(model, spares=0).rewrite

    warm_up, *targeted = requests(flags.requests + 1, flags.part)
    untargeted = [request._replace(span=None) for request in targeted]
    for name, items in (("marked span", targeted), ("whole sentence", untargeted)):
        sides = (partial(loop, plain), ours)
        for work in sides:
            work([warm_up._replace(span=items[0].span and warm_up.span)])
        slow, fast = (timed(work, items, clock) for work in sides)
        print(f"{name}: loop {slow:.2f}/s, Prephrase {fast:.2f}/s, {fast / slow:.2f}x", flush=True)


if __name__ == "__main__":
    main()
