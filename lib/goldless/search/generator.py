"""A local Hugging Face model that follows an instruction: flan-t5, or a chat model."""

from functools import cached_property
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from goldless import models
from goldless.hardware import device

MAX_NEW_TOKENS = 96


class Generator:
    def __init__(self, model: str) -> None:
        models.quieten()
        self.version = models.locate(model)
        self.identity = [self.version.revision]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        seq2seq = self.version.load(AutoConfig).is_encoder_decoder
        model = self.version.load(AutoModelForSeq2SeqLM if seq2seq else AutoModelForCausalLM)
        return self.version.load(AutoTokenizer), model.to(device())

    def reply(self, prompt: str) -> str:
        """Decode greedily, so that the same prompt always gets the same reply."""
        tokenizer, model = self._parts
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt}]
            inputs = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_tensors="pt"
            )
        else:
            inputs = tokenizer(prompt, return_tensors="pt")
        (output,) = model.generate(
            **inputs.to(model.device), max_new_tokens=MAX_NEW_TOKENS, do_sample=False
        )
        echoed = 0 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return tokenizer.decode(output[echoed:], skip_special_tokens=True).strip()
