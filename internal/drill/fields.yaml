# The prompts are a few words each: a small model repeats a longer one as its answer.
# The patterns end a value where it should end, and allow an empty one.
fields:
  - name: organisation
    extract: name
  - name: phone
    pattern: ^([+(0-9][0-9 ()./+-]{6,22})?$
  - name: street
    extract: with number
    pattern: ^([A-Za-z0-9][A-Za-z0-9.#'/-]*( [A-Za-z0-9.#'/&-]+){1,8})?$
  - name: city
    extract: without state
    pattern: ^[A-Za-z .'-]*$
