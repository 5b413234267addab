"""Extracts a receipt's fields with instructor or langextract, for "drill peers".

usage: peers.py LIBRARY MODEL BASE_URL < request.json

The request has "text" and "fields", a description by name. The answer has "values", each with its "text" and
whether the library "warned" of it, and "calls" and "tokens". It needs: pip install instructor "langextract[openai]"
"""

import json
import sys
from typing import Any

from openai import OpenAI
from openai.resources.chat.completions import Completions

Values = dict[str, dict[str, Any]]
MAX_TOKENS = 600

# langextract needs an example. This one is invented.
EXAMPLE = {
    "company": "KEDAI CONTOH SDN BHD",
    "address": "NO 1, JALAN CONTOH 2,\n00000 BANDAR CONTOH",
    "date": "09/04/2031",
    "total": "12.70",
}
EXAMPLE_TEXT = (
    "{company}\n{address}\nTEL: 00-0000000\nDATE: {date} 10:15\n"
    "KOPI 2 X 5.99 11.98\nGST 6% 0.72\nTOTAL {total}\nCASH 20.00\nCHANGE 7.30"
).format(**EXAMPLE)


def with_instructor(model: str, url: str, text: str, fields: dict[str, str]) -> Values:
    import instructor
    import pydantic

    members: dict[str, Any] = {name: (str | None, pydantic.Field(description=about)) for name, about in fields.items()}
    client = instructor.from_openai(OpenAI(base_url=url, api_key="none"), mode=instructor.Mode.JSON_SCHEMA)
    receipt = client.chat.completions.create(
        model=model,
        response_model=pydantic.create_model("Receipt", **members),
        messages=[
            {"role": "system", "content": "Extract " + described(fields) + ". Copy each value exactly."},
            {"role": "user", "content": text},
        ],
        temperature=0,
        max_tokens=MAX_TOKENS,
        max_retries=2,
    )
    return {name: {"text": value, "warned": False} for name, value in receipt.model_dump().items() if value}


def with_langextract(model: str, url: str, text: str, fields: dict[str, str]) -> Values:
    import langextract as lx

    shown = [lx.data.Extraction(extraction_class=name, extraction_text=value) for name, value in EXAMPLE.items()]
    options = {"api_key": "none", "base_url": url, "temperature": 0, "max_output_tokens": MAX_TOKENS}
    result = lx.extract(
        text_or_documents=text,
        prompt_description="Extract " + described(fields) + ". Use exact text, in order of appearance.",
        examples=[lx.data.ExampleData(text=EXAMPLE_TEXT, extractions=shown)],
        config=lx.factory.ModelConfig(model_id=model, provider="openai", provider_kwargs=options),
        max_char_buffer=len(text) + 1000,  # A receipt is read whole.
        show_progress=False,
    )
    values: Values = {}
    # The first extraction that stands in the text counts, or else the first.
    for found in sorted(result.extractions, key=lambda e: e.char_interval is None):
        if found.extraction_class in fields and found.extraction_text:
            value = {"text": found.extraction_text, "warned": found.char_interval is None}
            values.setdefault(found.extraction_class, value)
    return values


def described(fields: dict[str, str]) -> str:
    return ", ".join(f"{name} ({about})" for name, about in fields.items())


def main() -> None:
    library, model, url = sys.argv[1:]
    extract = {"instructor": with_instructor, "langextract": with_langextract}[library]
    request = json.load(sys.stdin)
    answer: dict[str, Any] = {"calls": 0, "tokens": 0}
    create = Completions.create

    def counted(*args: Any, **kwargs: Any) -> Any:
        reply = create(*args, **(kwargs | {"timeout": 7200}))
        answer["calls"] += 1
        answer["tokens"] += reply.usage.total_tokens
        return reply

    Completions.create = counted
    try:
        answer["values"] = extract(model, url, request["text"], request["fields"])
    except Exception as error:  # A library that raises has failed on this document, and said so.
        if answer["calls"] == 0:
            raise
        print(f"{library}: {str(error)[:300]}", file=sys.stderr)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
