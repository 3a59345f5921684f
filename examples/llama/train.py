"""A few steps of training on one text."""

import argparse

import torch

from .model import Llama

TEXT = "A river begins as rain on high ground. The water gathers in small streams, which join as they run to the sea."


def train(model, tokens, steps, rate):
    """Yields the loss before each step, for tokens of [batch, length]."""
    # Small updates vanish in 16 bits, so the optimiser works on copies in f32.
    weights = list(model.parameters())
    masters = [weight.detach().float() for weight in weights]
    optimiser = torch.optim.AdamW(masters, lr=rate)
    for _ in range(steps):
        loss = model.loss(tokens[:, :-1], tokens[:, 1:])
        for master, gradient in zip(masters, torch.autograd.grad(loss, weights)):
            master.grad = gradient.float()
        optimiser.step()
        for weight, master in zip(weights, masters):
            weight.detach().copy_(master)
        yield loss.item()


def main():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default=TEXT)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--rate", type=float, default=5e-5)
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16")
    parser.add_argument("--save", metavar="FOLDER", help="where to write the trained model, in transformers' format")
    arguments = parser.parse_args()

    tokenizer, device = AutoTokenizer.from_pretrained(arguments.model), "cuda" if torch.cuda.is_available() else "cpu"
    source = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=arguments.dtype).to(device)
    tokens = torch.tensor([tokenizer(arguments.text)["input_ids"]], device=device)
    for step, loss in enumerate(train(Llama(source), tokens, arguments.steps, arguments.rate)):
        print(f"step {step}: loss {loss:.3f}", flush=True)
    if arguments.save:
        source.save_pretrained(arguments.save)
        tokenizer.save_pretrained(arguments.save)


if __name__ == "__main__":
    main()
