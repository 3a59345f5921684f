"""The Llama example against transformers, on the CPU and on a GPU."""

import copy

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from examples.llama.generate import generate  # noqa: E402
from examples.llama.model import Llama  # noqa: E402
from examples.llama.train import train  # noqa: E402
from tilec import ops  # noqa: E402

SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
LLAMA_3 = {"rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
KINDS = {
    "llama": {"tie_word_embeddings": True, "rope_parameters": {**LLAMA_3, "original_max_position_embeddings": 32}},
    "mistral": {"sliding_window": 5, "head_dim": 32, "pad_token_id": 1},
}


def tiny(device, kind="llama", **settings):
    sizes = {**SIZES, "num_hidden_layers": 2, "vocab_size": 100, "max_position_embeddings": 128}
    config = transformers.AutoConfig.for_model(kind, **sizes, initializer_range=0.15, eos_token_id=None, **settings)
    source = transformers.AutoModelForCausalLM.from_config(config).to(device)
    for name, weight in source.named_parameters():
        if "norm" in name:
            weight.data.uniform_(0.5, 1.5)
    return source


def greedy(source, prompt, count):
    tokens = torch.tensor([prompt], device=source.device)
    found = source.generate(tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=count, do_sample=False)
    return found[0, len(prompt) :].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_and_its_gradients_are_those_of_transformers(device, kind):
    source, tokens = tiny(device, kind, **KINDS[kind]), torch.randint(100, (2, 12), device=device)
    reference, model, labels = copy.deepcopy(source), Llama(source), tokens.clone()
    labels[0, 9:] = -100
    losses = model.loss(tokens[:, :-1], labels[:, 1:]), reference(tokens, labels=labels).loss
    torch.testing.assert_close(*losses, rtol=1e-5, atol=1e-5)
    sum(losses).backward()
    for weight in model.parameters():  # the source's weights are views of these, so it then holds the gradients
        weight.detach().copy_(weight.grad)
    expected = {name: weight.grad for name, weight in reference.named_parameters()}
    torch.testing.assert_close(dict(source.named_parameters()), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_greedy_tokens_are_those_of_transformers(device, kind):
    source = tiny(device, kind, **KINDS[kind])
    prompts = [torch.randint(2, 100, (length,)).tolist() for length in (62, 3)]  # the first runs into a second page
    expected, model = [greedy(source, prompt, 5) for prompt in prompts], Llama(source)
    assert generate(model, prompts, 5) == expected
    stop = expected[1][1]
    assert generate(model, prompts[1:], 5, [stop]) == [expected[1][: expected[1].index(stop) + 1]]


def test_four_bits_give_what_their_dequantised_weights_do(device):
    plain = Llama(tiny(device).half())
    quantized, tokens = copy.deepcopy(plain).quantize(), torch.randint(100, (1, 9), device=device)
    with torch.no_grad():
        for wide, narrow in zip(plain.layers, quantized.layers):
            for name in "qkv", "output", "gate_up", "down":
                ops.dequantize(getattr(narrow, name), out=getattr(wide, name))
        torch.testing.assert_close(quantized.next_logits(tokens), plain.next_logits(tokens), rtol=0, atol=2e-2)
        (answer,) = generate(quantized, tokens.tolist(), 3)
        logits = plain.next_logits(torch.cat([tokens, tokens.new_tensor([answer[:2]])], 1))[0]
    assert logits[answer[2]] > logits.max() - 4e-2  # rounding may decide a near tie


def test_training_lowers_the_loss_of_the_model_that_transformers_saves(device, tmp_path):
    source, tokens = tiny(device, tie_word_embeddings=True).bfloat16(), torch.randint(100, (1, 12), device=device)
    first, second = train(Llama(source), tokens, 2, 3e-3)
    source.save_pretrained(tmp_path)
    saved = transformers.AutoModelForCausalLM.from_pretrained(tmp_path).to(device)
    assert first > second > saved(tokens, labels=tokens).loss


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kind": "qwen3"}, "not Qwen3ForCausalLM"),
        ({"mlp_bias": True, "hidden_act": "gelu"}, "the activation gelu, biases"),
        ({"attention_dropout": 0.1}, "dropout"),
        ({"rope_parameters": {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}}, "dynamic RoPE"),
    ],
)
def test_another_architecture_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Llama(tiny("cpu", **settings))


def test_what_a_model_cannot_do_is_refused():
    model = Llama(tiny("cpu"))
    for prompts, count in ([[]], 1), ([[1]], 0), ([[1]], 128):
        with pytest.raises(ValueError, match="at most 128"):
            generate(model, prompts, count)
    with pytest.raises(ValueError, match="float16 or bfloat16"):
        model.quantize()


@pytest.mark.long
def test_a_real_model_gives_the_tokens_that_transformers_does(device):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        source = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).to(device)
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
    chats = [[{"role": "user", "content": text}] for text in ("What is the capital of France?", "Why is the sky blue?")]
    prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=True)["input_ids"]
    expected = [greedy(source, prompt, 16) for prompt in prompts]
    assert "Paris" in tokenizer.decode(expected[0])
    assert generate(Llama(source), prompts, 16, [tokenizer.eos_token_id]) == expected
