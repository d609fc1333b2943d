"""generate_peer.py MODEL REQUESTS answers greedily with transformers, in one batch, and prints the speed and tokens."""

import json
import sys
import time
from pathlib import Path

import torch
import transformers

requests = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32).eval()
prompts, length = torch.tensor([request["prompt_ids"] for request in requests]), requests[0]["length"]
options = {"attention_mask": torch.ones_like(prompts), "do_sample": False, "eos_token_id": None, "pad_token_id": 0}
model.generate(prompts, max_new_tokens=2, **options)
start = time.perf_counter()
tokens = model.generate(prompts, max_new_tokens=length, **options)[:, prompts.shape[1] :]
print(json.dumps({"tokens_per_second": tokens.numel() / (time.perf_counter() - start), "tokens": tokens.tolist()}))
