"""Rewrites a second: Prephrase's GGUF editor against a `create_chat_completion` loop.

Both sides get the same file and threads, and write one greedy rewrite a request. The loop reuses
its last prompt's beginning, and has no grammar to slow it. For a marked span it runs twice: asked
for the edited sentence, as in the paper, and asked with Prephrase's prompt for the span alone.
"""

import argparse
import json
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


def asking_for_the_sentence(request):
    [(_, question)] = questions_for(request, 1)
    (_, task), (_, answer), asked = question.turns
    shown = json.loads(task.rpartition("\n")[2])
    edited = shown["text"].replace(f"⟦{shown['marked']}⟧", json.loads(answer)["replacement"])
    task = task.replace("Give the one that can stand", "Write the whole text with the best one")
    turns = ("user", task), ("assistant", json.dumps({"rewrite": edited})), asked
    return question._replace(
        turns=turns, max_tokens=same_question(request._replace(span=None)).max_tokens
    )


def same_question(request):
    return questions_for(request, 1)[0][1]


def loop(model, ask, batch):
    for question in map(ask, batch):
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

    targeted = list(requests(BATCH + flags.requests, flags.part))
    untargeted = [request._replace(span=None) for request in targeted]
    for task, items, questions in (
        ("marked span", targeted, [asking_for_the_sentence, same_question]),
        ("whole sentence", untargeted, [same_question]),
    ):
        ours(items[:BATCH])
        fast = timed(ours, items[BATCH:], clock)
        for ask in questions:
            loop(plain, ask, items[:1])
            slow = timed(partial(loop, plain, ask), items[BATCH:], clock)
            name = f"{task}, loop {ask.__name__.replace('_', ' ')}"
            print(f"{name}: {slow:.2f}/s; Prephrase {fast:.2f}/s; {fast / slow:.2f}x", flush=True)


if __name__ == "__main__":
    main()
