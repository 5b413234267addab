name: outreach
description: Call everyone on a list about an appointment, and sort the calls by outcome.
variables:
  - {name: practice, value: Praxis am Sielgraben}

nodes:
  - id: load
    type: load_contacts

  - id: each
    type: loop
    settings: {window: 3, rate: 5, on_error: continue, collect: true}

  - id: call
    type: phone_call
    timeout: 1h
    settings:
      tools:
        - name: book
          description: Books an appointment
          schema: {type: object, properties: {day: {type: string}}, required: [day]}

  - id: book
    type: calendar
    input: {name: "${item.name}", day: "${args.day}"}
    retry: {attempts: 3, delay: 200ms}

  - id: analyse
    type: classify
    input: ${nodes.call.messages}
    settings:
      labels: [booked, declined, unreachable]
      instructions: The text is the transcript of a phone call about an appointment.

  - id: note
    type: set
    input: "${item.name}: ${prev.label}"

  - id: handed_over
    type: set
    input: "${item.name}: transferred to ${prev.transfer}"

edges:
  - {from: load, to: each}
  - {from: each, on: each, to: call}
  - {from: call, on: "tool:book", to: book}
  - {from: call, to: analyse}
  - {from: call, on: transfer, to: handed_over}
  - {from: analyse, to: note}
