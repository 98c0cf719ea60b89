"""Compares ids and labels with live transformers, on real tokenizers and seeded records."""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from python_transform import IGNORED, conversation, finish, is_trained, load, plaintext  # noqa: E402

MLVET = sys.argv[1]
# Byte-level BPE with and without a digit step, a unigram model with an unknown token, and WordPiece.
MODELS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
]
WORDS = ["the", " loss", "naïve", "模型", "🙂", "a  3", "3.14", "\n", "\n\n", " ", "\t", "\x1f", "\xa0", "e\u0301"]
WORDS += ["don't", "{{x}}", '"q"', "\\", "<b>", "<|im_end|>", "</s>", "<unk>", "☃", "\r\n", "</think>"]
TEMPLATES = {
    "turns": """
{%- for m in messages %}
  {%- if m.role == 'assistant' %}
Answer:{% generation %} {{ m.content | trim }}{{ END }}{% endgeneration %}

  {%- else %}{{ m.role.title() }}: {{ m.content.strip() }}{{ END }}
{% endif %}
{%- endfor %}""",
    "python": """
{%- set ns = namespace(calls=0) %}
{%- if tools is not none and tools is iterable %}{{ tools | tojson(indent=2) }} {{ tools[0] }}{{ END }}{% endif %}
{% for m in messages if m.role != 'tool' %}
  {% set text = m.get('content', '') %}
  {{ loop.index0 }}{{ m['role'] | upper }} {{ text.split('</think>')[-1].lstrip('\\n') }} {{ text.split() | length }}
  {{- text[::-1][:3] }} {{ text.startswith(('the', ' ')) }} {{ text.find('3') }} {{ text.rsplit(' ', 1) }}
  {{- text.replace('\\t', '-').rstrip() | length }} {{ text.partition('a')[2] }} {{ none }} {{ 7 // 2 }} {{ 1 / 4 }}
  {% for call in m.tool_calls or [] %}
    {% set ns.calls = ns.calls + 1 %}
    {{ call.function | tojson }}{{ call | tojson(ensure_ascii=True, sort_keys=True, separators=(',', ':')) }}
    {% for key, value in call.function.arguments.items() %}{{ key }}={{ value | string }}
      {%- if value is mapping %}{% continue %}{% elif value is string %}!{% elif value is sequence %}?{% endif %}
    {% endfor %}
  {% endfor %}
  {{ ns.calls }}{{ m.thinking }}{{ END }}{% endfor %}""",
}


def records(noise):
    def text():
        return "".join(noise.choices(WORDS, k=noise.choice([0, 1, 2, 8, 30])))

    for index in range(60):
        roles = ["system"] * (index % 3 == 0) + ["user", "assistant"] * noise.randint(1, 3)
        messages = [{"role": role, "content": text()} for role in roles]
        if index % 4 == 0:
            noise.choice(messages)["loss_mask"] = noise.randint(0, 1)
        record = {"messages": messages, "text": text()}
        if index % 5 == 0:
            arguments = {"z": text(), "n": [1, 2.5, 1e-7, 1e16, None, True], "a": {}, "é": {"k": -0.0}}
            messages[-1] |= {"tool_calls": [{"function": {"name": "f", "arguments": arguments}}], "reasoning": text()}
            record["tools"] = [{"name": "f", "description": text(), "parameters": {"required": []}}]
        yield record


def by_generation(tokenizer, record, length):
    encoded = tokenizer.apply_chat_template(record["messages"], return_assistant_tokens_mask=True)
    pairs = zip(encoded["input_ids"], encoded["assistant_masks"], strict=True)
    return finish(encoded["input_ids"], [token if mask else IGNORED for token, mask in pairs], length)


def chatml(tokenizer, record, length):
    ids, targets = [], []
    for message in record["messages"]:
        text = f"<|im_start|>{message['role']}\n{message['content'].strip()}<|im_end|>\n"
        new = tokenizer.encode(text, add_special_tokens=False)
        ids, targets = ids + new, targets + (new if is_trained(message) else [IGNORED] * len(new))
    return finish(ids, targets, length)


def compare(folder, model, tokenizer, data, transform, flags, lengths):
    for length in lengths:
        command = [MLVET, "replay-transform", "d.jsonl", "--tokenizer", model, "--output", "o", "--quiet", *flags]
        Path(folder, "o").unlink(missing_ok=True)
        done = subprocess.run([*command, "--max-seq-len", str(length)], cwd=folder, capture_output=True, text=True)
        assert Path(folder, "o").exists(), done
        ours = [json.loads(line) for line in Path(folder, "o").read_bytes().splitlines()]
        theirs = [
            {**sample, "source_index": index}
            for index, record in enumerate(data)
            for sample in transform(tokenizer, record, length)
        ]
        assert len(theirs) >= len(data) // 2, f"{model} {flags}: too few records have a sample"
        for one, other in zip(ours, theirs, strict=False):
            texts = [tokenizer.decode(sample["input_ids"]) for sample in (one, other)]
            assert one == other, f"{model} {flags} {length}, record {other['source_index']}:\n{texts}\n{done.stdout}"
        assert len(ours) == len(theirs), done.stdout


def main():
    for seed, model in enumerate(MODELS):
        tokenizer, data = load(model), list(records(random.Random(seed)))
        if model.endswith("gpt2"):
            # This class does not read config.json, from which the transform takes them.
            tokenizer.bos_token = tokenizer.eos_token = "<|endoftext|>"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "d.jsonl").write_text("".join(json.dumps(record) + "\n" for record in data))
            run = (folder, model, tokenizer, data)
            text = ["--transform", "plaintext"]
            compare(*run, lambda it, record, length: plaintext(it, record["text"], length), text, [1, 7])
            compare(*run, chatml, ["--chat-template", "chatml"], [33])
            if tokenizer.chat_template:
                compare(*run, conversation, [], [4096, 1, 2, 31])
                compare(*run, conversation, ["--mask", "turn"], [4096])
            for name, template in TEMPLATES.items():
                tokenizer.chat_template = template.replace("END", repr(tokenizer.eos_token or tokenizer.sep_token))
                Path(folder, "t.jinja").write_text(tokenizer.chat_template)
                compare(*run, conversation, ["--chat-template", "t.jinja"], [4096])
                if name == "turns":
                    compare(*run, by_generation, ["--chat-template", "t.jinja", "--mask", "generation"], [4096])


if __name__ == "__main__":
    main()
