"""Holds the `gpt2` example's logits against those of transformers' GPT-2 under PyTorch, in float32.

Run the example with `--top-k 1 --logits FILE`, so that its logits tell which tokens it took. PyTorch then reads the
prompt and those tokens in one pass.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

# Of the largest logit. It is the epsilon of float16, in which the example keeps its queries, keys and values.
TOLERANCE = 2.0**-10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prompt")
    parser.add_argument("logits", type=Path)
    options = parser.parse_args()
    ours = np.load(options.logits)
    taken = ours.argmax(1)

    model = GPT2LMHeadModel.from_pretrained(options.folder, local_files_only=True)
    tokenizer = AutoTokenizer.from_pretrained(options.folder, local_files_only=True)
    prompt = tokenizer.encode(options.prompt) or [model.config.eos_token_id]
    with torch.no_grad():
        theirs = model(torch.tensor([[*prompt, *taken[:-1].tolist()]])).logits[0, len(prompt) - 1 :].numpy()

    gap, largest, agreed = abs(ours - theirs).max(), abs(theirs).max(), (theirs.argmax(1) == taken).sum()
    print(f"{agreed} of {len(taken)} tokens after a prompt of {len(prompt)} are PyTorch's likeliest")
    print(f"the largest gap is {gap:.4f}, among logits of up to {largest:.1f}")
    chances = [torch.from_numpy(logits).softmax(1) for logits in (ours, theirs)]
    print(f"the largest gap between probabilities is {(chances[0] - chances[1]).abs().max():.1e}")
    return int(not gap <= TOLERANCE * largest)


if __name__ == "__main__":
    sys.exit(main())
