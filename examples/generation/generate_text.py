"""Generates JSON with distilgpt2 under a packed grammar mask, checks each step, and replays them all."""

import argparse
import json
import string
from pathlib import Path
from typing import Any

import numpy as np
import tadpole
import torch
from compare import check_kept_tokens
from grammar import START, Grammar, Run, literal
from step import SETTINGS, Arrays, replay, step_graph
from transformers import AutoModelForCausalLM, AutoTokenizer

REPOSITORY = "distilbert/distilgpt2"
PROMPT = (
    "Animals and where they live:\n"
    '{"animal": "frog", "legs": 4, "home": "in a pond"}\n'
    '{"animal": "spider", "legs": 8, "home": "under the roof"}\n'
    '{"animal": "owl", "legs": 2, "home": "in a hollow tree"}\n'
)
RECORD = [
    *literal('{"animal": "'),
    Run(string.ascii_lowercase, 12),
    *literal('", "legs": '),
    Run(string.digits),
    *literal(', "home": "'),
    Run(string.ascii_lowercase + " ", 32),
    *literal('"}'),
]
# One batch serves all these requests. The columns are those of SETTINGS.
REQUESTS = [
    (1.0, 0.8, 50, 0.9, 0.0),
    (1.3, 0.8, 0, 0.9, 0.0),
    (1.3, 0.7, 5, 1.0, 0.0),
    (1.2, 1.0, 0, 1.0, 0.05),
    (1.1, 1.2, 200, 0.95, 0.01),
    (1.0, 1.5, 0, 0.95, 0.0),
]


def generate(
    model: Any, prompt: list[int], grammar: Grammar, graph: tadpole.Graph, seed: int
) -> tuple[Any, Arrays]:
    """Each request's tokens, and the graph's inputs and outputs for every row that was not yet finished."""
    rng, batch = np.random.default_rng(seed), len(REQUESTS)
    columns = zip(SETTINGS.items(), zip(*REQUESTS, strict=True), strict=True)
    settings = {name: np.array(column, dtype) for (name, dtype), column in columns}
    history = np.full((batch, len(prompt) + grammar.longest), -1)  # penalize skips negative ids
    history[:, : len(prompt)] = prompt
    states, seen, length = np.full(batch, START), 0, len(prompt)
    cache, steps = None, []

    while (unfinished := states != grammar.final).any():
        output = model(torch.from_numpy(history[:, seen:length]), cache=cache, logits_to_keep=1)
        inputs = settings | {
            "logits": output.logits[:, -1].numpy(),
            "history": history,
            "uniform": rng.random(batch, np.float32),
            "mask": grammar.masks[states],
        }
        tokens, logprobs = graph.run(inputs)
        whole = inputs | {"tokens": tokens, "logprobs": logprobs}
        steps.append({name: rows[unfinished] for name, rows in whole.items()})
        history[:, length], states = tokens, grammar.after[states, tokens]
        cache, seen, length = output.cache, length, length + 1
    return history[:, len(prompt) : length], {
        name: np.concatenate([step[name] for step in steps]) for name in steps[0]
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.sh", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the random numbers (default: 0)")
    parser.add_argument(
        "--model", type=Path, help=f"a folder with {REPOSITORY}'s files, instead of a download"
    )
    parser.add_argument("--record", type=Path, help=argparse.SUPPRESS)  # run.sh's folder for Java's replay
    options = parser.parse_args()
    if options.seed < 0:
        parser.error(f"--seed is {options.seed}; expected 0 or more")
    if options.model and not options.model.is_dir():
        parser.error(f"{options.model} is not a folder")

    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(options.model or REPOSITORY)
    model = AutoModelForCausalLM.from_pretrained(options.model or REPOSITORY)
    tokenizer.clean_up_tokenization_spaces = False  # the grammar must see every space
    vocabulary = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    grammar, graph = Grammar(RECORD, vocabulary, tokenizer.eos_token_id), step_graph(len(vocabulary))

    answers, steps = generate(model, tokenizer(PROMPT).input_ids, grammar, graph, options.seed)
    for text in tokenizer.batch_decode(answers, skip_special_tokens=True):
        print(json.dumps(json.loads(text)))
    print()
    check_kept_tokens(steps)
    replay(graph, steps)
    if options.record:
        graph.save(options.record / "step.tpg")
        np.savez(options.record / "steps.npz", allow_pickle=False, **steps)


if __name__ == "__main__":
    main()
