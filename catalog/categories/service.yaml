name: service
title: Services
description: Advice, training and tools for artificial intelligence that a university offers.
language: en
schema_type: Service
instructions: The subject is the one service that the website presents. Write your own wording in English, and leave names as they are.
title_field: name
summary_field: summary
template: |
  {summary}

  ## What it offers

  {offers}

  ## At a glance

  {group.basics}

  ## Contact

  {group.contact}
groups:
  - {name: head, title: Overview, display: text}
  - {name: basics, title: At a glance, display: table}
  - {name: details, title: What it offers, display: list}
  - {name: contact, title: Contact, display: table}
fields:
  - name: name
    label: Name
    group: head
    required: true
    extract: The official name of the service, without a slogan.
    validate: It must name the service, not the institution that hosts it.
    rules:
      - {pattern: '(?m)^# (.+)$', page: home, confidence: 0.75}
      - {meta: title, confidence: 0.5}
  - name: summary
    label: Summary
    group: head
    derived: true
    depends_on: [name]
    extract: One or two factual sentences on what the service does.
    validate: Remove advertising, and whatever the source does not say.
    rules:
      - {meta: description, confidence: 0.8}
      - {meta: 'og:description', confidence: 0.8}
  - name: institution
    label: Institution
    group: basics
    entity: organization
    extract: The university or research institution that runs it.
    validate: Partners and funders do not run it.
    rules:
      - {meta: '*.parentOrganization.name', confidence: 0.9}
      - {meta: title, pattern: '((?:University of|Universität|Hochschule)(?: \p{Lu}[\pL-]+)+)', confidence: 0.7}
      - {meta: 'og:site_name', confidence: 0.5}
  - name: audience
    label: Audience
    group: basics
    list: true
    derived: true
    values: [Students, Teachers, Researchers, Staff, Companies, Public]
    extract: Who may use the service.
    validate: Those who provide the service are not its audience.
    rules:
      - {keywords: [firms, companies, Unternehmen], value: Companies, confidence: 0.65}
      - {keywords: [teachers, lecturers, Lehrende], value: Teachers, confidence: 0.65}
  - name: free
    label: Free of charge
    group: basics
    type: boolean
    depends_on: [audience]
    extract: Whether that audience can use the service without paying.
    validate: If the source says nothing of cost, there is no value.
    rules:
      - {keywords: [free of charge, free advice, kostenlos, kostenfrei], value: 'true', confidence: 0.55}
  - name: offers
    label: Offers
    group: details
    list: true
    extract: Up to six things that the service offers, each in the source's words.
    validate: Events that are over do not count.
    rules:
      - {pattern: '(?m)^- (.{10,120})$', page: services, confidence: 0.7}
  - name: email
    label: Email
    group: contact
    type: email
    extract: The email address for enquiries.
    validate: Addresses of the webmaster, press office or data protection officer do not count.
    rules:
      - {meta: '*.email', confidence: 0.9}
      - {pattern: '[\w.+-]+@[\w-]+(?:\.[\w-]+)+', confidence: 0.7}
  - name: phone
    label: Phone
    group: contact
    extract: The phone number for enquiries.
    validate: A fax number or the institution's switchboard does not count.
    rules:
      - {meta: '*.telephone', confidence: 0.9}
      - {pattern: '(?:Phone|Telefon|Tel\.)[:*|\s\[]+(\+?\d[\d /()-]{6,}\d)', confidence: 0.75}
prompts:
  institution: shared.institution
  email: shared.email
  phone: shared.phone
