"""Fine-tunes a Hugging Face model on a text file under Trainer, and records the job for Lockstep.

torchrun --nproc-per-node 4 examples/finetune.py TEXT RUN
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

import lockstep

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path)
parser.add_argument("run", type=Path)
parser.add_argument("--model", default="distilbert/distilgpt2")
parser.add_argument("--steps", type=int, default=6)
parser.add_argument("--context", type=int, default=32)
options = parser.parse_args()

tokens = AutoTokenizer.from_pretrained(options.model)(options.text.read_text(), verbose=False)["input_ids"]
rows = torch.tensor(tokens).unfold(0, options.context, options.context)
arguments = TrainingArguments(
    output_dir=f"{options.run}-model",
    max_steps=options.steps,
    per_device_train_batch_size=1,
    learning_rate=1e-4,
    logging_steps=1,
    save_strategy="no",
    use_cpu=not torch.cuda.is_available(),
)
model = AutoModelForCausalLM.from_pretrained(options.model)
trainer = Trainer(model, arguments, train_dataset=[{"input_ids": row, "labels": row} for row in rows])

lockstep.attach(trainer, options.run, checkpoint_every=4)

trainer.train()
trainer.save_model()
