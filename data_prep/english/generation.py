"""Modern prose for the punctuation tagger, written by GPT-2. Open text with today's words and names is scarce."""

from collections.abc import Iterator, Sequence

import numpy as np

from deepspeech.progress import progress_bar

WRITER = "openai-community/gpt2"
PROMPT_TOKENS, TOKENS = 5, 128  # of each passage


def generate(sentences: Sequence[str], words: int, writer: str = WRITER) -> Iterator[str]:
    """Passages that go on from the starts of `sentences`, until they hold that many words. It wants a GPU."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device, dtype, batch = ("cuda", torch.float16, 3072) if torch.cuda.is_available() else ("cpu", torch.float32, 16)
    tokenizer = AutoTokenizer.from_pretrained(writer)
    network = AutoModelForCausalLM.from_pretrained(writer, dtype=dtype, use_safetensors=True).to(device).eval()
    rng, written = np.random.default_rng(0), 0
    starts = tokenizer([sentence.capitalize().replace(" i ", " I ") for sentence in sentences])["input_ids"]
    prompts = np.array([row[:PROMPT_TOKENS] for row in starts if len(row) > PROMPT_TOKENS])
    sampling = {"do_sample": True, "top_k": 100, "max_length": TOKENS, "pad_token_id": tokenizer.eos_token_id}
    torch.manual_seed(0)
    # cuDNN's attention would build a plan for each new length.
    backends = [torch.nn.attention.SDPBackend.EFFICIENT_ATTENTION, torch.nn.attention.SDPBackend.MATH]
    with progress_bar("Writing") as report, torch.nn.attention.sdpa_kernel(backends):
        while written < words:
            tokens = torch.from_numpy(rng.choice(prompts, batch)).to(device)
            tokens = network.generate(tokens, attention_mask=torch.ones_like(tokens), **sampling)
            for passage in tokenizer.batch_decode(tokens.tolist()):
                passage = " ".join(passage.replace(tokenizer.eos_token, " ").split())
                if passage := passage[: passage.rfind(". ") + 1]:
                    written += passage.count(" ") + 1
                    yield passage
            report(written / words)
