name: initiative
title: Initiatives
description: Centres, networks and programmes that advance artificial intelligence at a university.
language: en
schema_type: Organization
instructions: The subject is the one initiative that the website presents. Write your own wording in English, and leave names as they are.
title_field: name
summary_field: summary
template: |
  {summary}

  ## At a glance

  {group.basics}

  ## People and partners

  {group.team}

  ## Focus

  {group.details}

  ## Contact

  {group.contact}
groups:
  - {name: head, title: Overview, display: text}
  - {name: basics, title: At a glance, display: table}
  - {name: team, title: People and partners, display: list}
  - {name: details, title: Focus, display: tags}
  - {name: contact, title: Contact, display: table}
fields:
  - name: name
    label: Name
    group: head
    required: true
    extract: The official name of the initiative, without a slogan.
    validate: It must name the initiative, not the institution that hosts it.
    rules:
      - {pattern: '(?m)^# (.+)$', page: home, confidence: 0.75}
      - {meta: title, confidence: 0.5}
  - name: summary
    label: Summary
    group: head
    derived: true
    depends_on: [name]
    extract: One or two factual sentences on what the initiative does.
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
  - name: founded
    label: Founded
    group: basics
    type: integer
    extract: The year in which the initiative began.
    validate: The founding year of the university does not count.
    rules:
      - {pattern: '(?:opened|founded|established|launched|besteht seit) (?:in )?(?:\pL+ )?(\d{4})', confidence: 0.75}
  - name: funding
    label: Funding
    group: basics
    critical: true
    extract: The amount that the initiative is funded with, with its currency, as the source writes it.
    validate: The budget of a whole funding programme does not count.
    rules:
      - {pattern: '([£$€]\d[\d.,]*\d|\d[\d.,]*\s(?:Millionen )?(?:€|Euro))', confidence: 0.6}
  - name: lead
    label: Lead
    group: team
    entity: person
    extract: The person who heads the initiative, with their academic title.
    validate: A press or office contact is not the lead.
    rules:
      - {pattern: '(?:Director|Head|Projektleitung|Leitung)[:*|\s]+((?:(?:Prof|Dr)\.? )*\p{Lu}[\pL-]+ \p{Lu}[\pL-]+)', confidence: 0.7}
  - name: partners
    label: Partners
    group: team
    list: true
    entity: organization
    depends_on: [institution]
    extract: Other institutions and companies that take part.
    validate: The host institution and mere funders are not partners.
    rules:
      - {pattern: '(?:and the|sind die) ((?:University of|Universität|Hochschule)(?: \p{Lu}[\pL-]+)+)', confidence: 0.55}
  - name: areas
    label: Areas
    group: details
    list: true
    derived: true
    values: [Research, Teaching, Transfer, Administration]
    extract: The areas of university life in which the initiative works.
    validate: An area that only a menu names does not count.
    rules:
      - {keywords: [research project, Forschungsprojekt], value: Research, confidence: 0.65}
      - {keywords: [teachers, lecturers, Lehrende], value: Teaching, confidence: 0.65}
      - {keywords: [firms, companies, Unternehmen], value: Transfer, confidence: 0.65}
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
