name: leitlinie
title: Leitlinien
description: Leitlinien und Handreichungen von Hochschulen zum Umgang mit künstlicher Intelligenz.
language: de
schema_type: CreativeWork
instructions: Es geht um die Regeln der Hochschule zum Einsatz von KI. Schreibe eigene Formulierungen auf Deutsch.
title_field: titel
summary_field: zusammenfassung
template: |
  {zusammenfassung}

  ## Eckdaten

  {group.eckdaten}

  ## Regeln

  {group.regeln}
groups:
  - {name: kopf, title: Überblick, display: text}
  - {name: eckdaten, title: Eckdaten, display: table}
  - {name: regeln, title: Regeln, display: text}
fields:
  - name: titel
    label: Titel
    group: kopf
    required: true
    extract: Der Titel der Leitlinie oder Handreichung.
    validate: Der Name der Hochschule allein ist kein Titel.
    rules:
      - {pattern: '((?:Leitlinien?|Handreichung|Richtlinie) (?:zu|zum|zur|für) [^.\n]{0,60}?(?:KI|Intelligenz))\b', confidence: 0.7}
      - {meta: title, confidence: 0.5}
  - name: zusammenfassung
    label: Zusammenfassung
    group: kopf
    derived: true
    depends_on: [titel]
    extract: Ein bis zwei sachliche Sätze dazu, was die Leitlinie regelt.
    validate: Entferne alles, was die Quelle nicht sagt.
    rules:
      - {meta: description, confidence: 0.55}
  - name: einrichtung
    label: Hochschule
    group: eckdaten
    entity: organization
    extract: Die Hochschule, für die die Leitlinie gilt.
    validate: Hochschulen, deren Leitlinien nur verlinkt sind, zählen nicht.
    rules:
      - {meta: '*.parentOrganization.name', confidence: 0.9}
      - {meta: 'og:site_name', confidence: 0.7}
      - {meta: title, pattern: '((?:Universität|Hochschule) \p{Lu}[\pL-]+)', confidence: 0.7}
  - name: gremium
    label: Beschlossen von
    group: eckdaten
    extract: Das Gremium oder die Stelle, die die Leitlinie beschlossen oder herausgegeben hat.
    validate: Nur der Name des Gremiums.
    rules:
      - {pattern: '(Senat|Präsidium|Rektorat) hat[^\n]{0,120}beschlossen', confidence: 0.75}
  - name: datum
    label: Beschlossen am
    group: eckdaten
    type: date
    depends_on: [gremium]
    extract: Der Tag, an dem die Leitlinie beschlossen oder veröffentlicht wurde.
    validate: Die letzte Änderung der Webseite ist nicht das Datum der Leitlinie.
    rules:
      - {pattern: 'am (\d{1,2}\. ?(?:\d{1,2}\.|\pL+ )\d{4}) beschlossen', confidence: 0.8}
  - name: zielgruppen
    label: Zielgruppen
    group: eckdaten
    list: true
    derived: true
    values: [Studierende, Lehrende, Forschende, Verwaltung]
    extract: Für wen die Leitlinie gilt.
    validate: Eine Gruppe, die nur erwähnt wird, ist keine Zielgruppe.
    rules:
      - {keywords: [Studierende, Lehrende, Forschende], confidence: 0.5}
  - name: pruefungen
    label: KI in Prüfungen
    group: regeln
    derived: true
    critical: true
    extract: Ob und unter welchen Bedingungen KI in Prüfungen erlaubt ist, in höchstens zwei Sätzen.
    validate: Jede Bedingung und Ausnahme der Quelle muss erhalten bleiben.
    rules:
      - {pattern: '(KI-Werkzeuge sind (?:erlaubt|verboten)[^.\n]*\.)', confidence: 0.6}
  - name: kennzeichnung
    label: Kennzeichnungspflicht
    group: regeln
    type: boolean
    depends_on: [pruefungen]
    extract: Ob der Einsatz von KI gekennzeichnet werden muss.
    validate: Eine Empfehlung ist keine Pflicht.
    rules:
      - {keywords: [gekennzeichnet, Kennzeichnungspflicht], value: 'true', confidence: 0.55}
  - name: datenschutz
    label: Datenschutz
    group: regeln
    derived: true
    extract: Was die Leitlinie zu personenbezogenen Daten in KI-Werkzeugen sagt, in höchstens zwei Sätzen.
    validate: Die Datenschutzerklärung der Website zählt nicht.
