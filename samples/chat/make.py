"""Writes the sample conversations, and trains a tiny tokenizer on them. It needs `tokenizers`."""

import json
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

HERE = Path(__file__).resolve().parent
WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
)


def chat(*turns: str) -> str:
    messages = [{"role": ["user", "assistant"][at % 2], "content": turn} for at, turn in enumerate(turns)]
    return json.dumps({"messages": messages}) + "\n"


def main() -> None:
    turns = [(f"What comes after {word}?", f"That is {after}.") for word, after in zip(WORDS, WORDS[1:], strict=False)]
    sound = [chat(*pair) for pair in turns]
    (HERE / "train.jsonl").write_text("".join(sound))
    faulty = [sound[0], sound[1].replace('"assistant"', '"asistant"'), sound[2][:40] + "\n", sound[3]]
    (HERE / "faulty.jsonl").write_text("".join(faulty))

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    specials = ["<pad>", "<s>", "<|im_start|>", "<|im_end|>", "<|end|>", "<|return|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=specials, initial_alphabet=alphabet)
    tokenizer.train_from_iterator([turn for pair in turns for turn in pair] + ["user", "assistant"], trainer)
    tokenizer.save(str(HERE / "model/tokenizer.json"), pretty=False)
    config = {"bos_token": "<s>", "eos_token": "<|im_end|>", "pad_token": "<pad>", "chat_template": TEMPLATE}
    (HERE / "model/tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


if __name__ == "__main__":
    main()
