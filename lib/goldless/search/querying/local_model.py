"""A local Hugging Face model that follows an instruction: flan-t5, or a chat model."""

from functools import cached_property
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from goldless.runtime import models
from goldless.runtime.hardware import backend, device

MAX_NEW_TOKENS = 96


class Generator:
    def __init__(self, model: str) -> None:
        models.quieten()
        self.version = models.locate(model)
        self.identity = [self.version.revision, backend()]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        seq2seq = self.version.load(AutoConfig).is_encoder_decoder
        kind = AutoModelForSeq2SeqLM if seq2seq else AutoModelForCausalLM
        model = self.version.load(kind, dtype="float32")
        return self.version.load(AutoTokenizer), model.to(device())

    def replies(self, prompts: list[str]) -> list[str]:
        """Decode greedily, so that the same prompt always gets the same reply."""
        tokenizer, model = self._parts
        seq2seq = model.config.is_encoder_decoder
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        tokenizer.padding_side = "right" if seq2seq else "left"
        options = {"padding": True, "return_tensors": "pt"}
        if tokenizer.chat_template:
            chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
            inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, **options)
        else:
            inputs = tokenizer(prompts, **options)
        output = model.generate(
            **inputs.to(model.device), max_new_tokens=MAX_NEW_TOKENS, do_sample=False
        )
        echoed = 0 if seq2seq else inputs["input_ids"].shape[1]
        return tokenizer.batch_decode(output[:, echoed:], skip_special_tokens=True)
