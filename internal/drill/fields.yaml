# The prompts are a few words each: a small model repeats a longer one as its answer.
fields:
  - name: organisation
    extract: name
  - name: phone
  - name: street
    extract: with number
  - name: city
    extract: without state
