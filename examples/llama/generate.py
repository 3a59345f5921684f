"""Greedy generation: a prefill of each prompt, then steps for all of them together on a paged cache."""

import argparse
from functools import partial

import torch

from tilec import ops

from .model import Llama, causal_attention

PAGE = 64  # tokens


def prefill(q, k, v, *, cache, table, lengths, window=None):
    ops.append_kv(k, v, *cache, table, lengths)
    return causal_attention(q, k, v, window)


def decode(q, k, v, *, cache, table, lengths, window=None):
    ops.append_kv(k, v, *cache, table, lengths)
    return ops.paged_attention(q, *cache, table, lengths, window=window)


@torch.no_grad()
def generate(model, prompts, count, stops=()):
    """For each list of tokens, up to `count` more. They end after any token of `stops`."""
    longest, device = max(map(len, prompts)) + count, model.head.device
    if not all(prompts) or count < 1 or longest > len(model.cos):
        raise ValueError(f"a prompt and its answer need a token each, and together at most {len(model.cos)}")
    pages = -(-longest // PAGE)
    # A server would hand out pages as sequences grow. Here each has its own from the start.
    table = torch.arange(len(prompts) * pages, dtype=torch.int32, device=device).view(-1, pages)
    lengths = torch.tensor([len(prompt) for prompt in prompts], dtype=torch.int32, device=device)
    shape = len(model.layers), 2, table.numel(), PAGE, model.config.num_key_value_heads, 2 * model.cos.shape[1]
    caches = model.head.new_empty(shape)

    def predict(attend, rows, tokens, positions=None):
        attend = partial(attend, table=table[rows], lengths=lengths[rows], window=model.window)
        logits = model.next_logits(tokens, positions, [partial(attend, cache=cache) for cache in caches])
        return logits.argmax(-1, keepdim=True)

    def step():
        """It reads nothing on the host, and works in place, so one CUDA graph serves every step."""
        lengths.add_(1)
        latest.copy_(predict(decode, slice(None), latest, lengths[:, None] - 1))

    given = [torch.tensor([prompt], device=device) for prompt in prompts]
    latest = torch.cat([predict(prefill, slice(i, i + 1), tokens) for i, tokens in enumerate(given)])
    answers, advance = latest.tolist(), step
    if device.type == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        advance = graph.replay
    for _ in range(count - 1):
        if all(answer[-1] in stops for answer in answers):
            break
        advance()
        for answer, token in zip(answers, latest.tolist()):
            answer += [] if answer[-1] in stops else token
    return answers


def main():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="*", default=["What is the capital of France?"])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tokens", type=int, default=32, help="the most in an answer")
    parser.add_argument("--dtype", choices=["bfloat16", "float16", "float32"], default="bfloat16")
    parser.add_argument("--four-bits", action="store_true", help="quantise the layers' weights")
    arguments = parser.parse_args()

    tokenizer, device = AutoTokenizer.from_pretrained(arguments.model), "cuda" if torch.cuda.is_available() else "cpu"
    model = Llama(AutoModelForCausalLM.from_pretrained(arguments.model, dtype=arguments.dtype).to(device))
    if arguments.four_bits:
        model.quantize()
    if tokenizer.chat_template:
        chats = [[{"role": "user", "content": prompt}] for prompt in arguments.prompts]
        prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=True)["input_ids"]
    else:
        prompts = tokenizer(arguments.prompts)["input_ids"]
    for answer in generate(model, prompts, arguments.tokens, [tokenizer.eos_token_id]):
        print(tokenizer.decode(answer, skip_special_tokens=True))


if __name__ == "__main__":
    main()
