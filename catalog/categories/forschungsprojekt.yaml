name: forschungsprojekt
title: Forschungsprojekte
description: Forschungsprojekte zu künstlicher Intelligenz an Hochschulen und Instituten.
language: de
schema_type: ResearchProject
instructions: Es geht um das eine Projekt, das die Website vorstellt. Schreibe eigene Formulierungen auf Deutsch.
title_field: name
summary_field: kurzbeschreibung
template: |
  {kurzbeschreibung}

  ## Eckdaten

  {group.eckdaten}

  ## Team und Partner

  {group.team}

  ## Ziele und Ergebnisse

  {group.details}

  ## Einordnung

  {group.einordnung}

  ## Kontakt

  {group.kontakt}
groups:
  - {name: kopf, title: Überblick, display: text}
  - {name: eckdaten, title: Eckdaten, display: table}
  - {name: team, title: Team und Partner, display: list}
  - {name: details, title: Ziele und Ergebnisse, display: text}
  - {name: einordnung, title: Einordnung, display: tags}
  - {name: kontakt, title: Kontakt, display: table}
fields:
  - name: name
    label: Name
    group: kopf
    required: true
    extract: Der offizielle Name des Projekts, ohne Untertitel.
    validate: Es muss der Name des Projekts sein, nicht der Hochschule oder eines Förderprogramms.
    rules:
      - {meta: ResearchProject.name, confidence: 0.9}
      - {pattern: '(?m)^# (.+)$', page: home, confidence: 0.7}
  - name: kurzbeschreibung
    label: Kurzbeschreibung
    group: kopf
    derived: true
    depends_on: [name]
    extract: Ein bis zwei sachliche Sätze dazu, was das Projekt erforscht.
    validate: Entferne Werbesprache und alles, was die Quelle nicht sagt.
    rules:
      - {meta: description, confidence: 0.8}
      - {meta: 'og:description', confidence: 0.8}
  - name: einrichtung
    label: Einrichtung
    group: eckdaten
    entity: organization
    extract: Die Hochschule oder Forschungseinrichtung, die das Projekt trägt.
    validate: Partner und Förderer sind nicht die tragende Einrichtung.
    rules:
      - {meta: '*.parentOrganization.name', confidence: 0.9}
      - {meta: 'og:site_name', confidence: 0.5}
  - name: ort
    label: Ort
    group: eckdaten
    entity: place
    depends_on: [einrichtung]
    extract: Die Stadt, in der die tragende Einrichtung das Projekt betreibt.
    validate: Nur der Name der Stadt, ohne Postleitzahl.
    rules:
      - {meta: '*.addressLocality', confidence: 0.9}
  - name: beginn
    label: Beginn
    group: eckdaten
    type: date
    extract: Der erste Tag der Laufzeit, wenn die Quelle ihn nennt.
    validate: Das Datum einer Meldung oder Veranstaltung ist nicht der Beginn.
    rules:
      - {pattern: 'Laufzeit\W+(?:vom )?(\d{1,2}\.\d{1,2}\.\d{4})', confidence: 0.8}
  - name: ende
    label: Ende
    group: eckdaten
    type: date
    depends_on: [beginn]
    extract: Der letzte Tag der Laufzeit, wenn die Quelle ihn nennt.
    validate: Das Ende liegt nach dem Beginn.
    rules:
      - {pattern: 'Laufzeit\W+(?:vom )?[\d.]+ *(?:bis|–|-) *(\d{1,2}\.\d{1,2}\.\d{4})', confidence: 0.8}
  - name: foerderer
    label: Förderer
    group: eckdaten
    list: true
    entity: organization
    extract: Die Stellen, die das Projekt finanzieren.
    validate: Ein Förderprogramm oder Förderkennzeichen ist kein Förderer.
    rules:
      - {pattern: '(?:Die|Das|Der) ((?:\p{Lu}[\pL-]+ ){1,5})fördert', confidence: 0.55}
  - name: foerdersumme
    label: Fördersumme
    group: eckdaten
    critical: true
    depends_on: [foerderer]
    extract: Die Fördersumme dieses Projekts mit Währung, wie sie in der Quelle steht.
    validate: Das Volumen eines ganzen Förderprogramms zählt nicht.
    rules:
      - {pattern: 'mit\s+(\d[\d.,]*\s(?:Millionen |Mio\. )?(?:Euro|€))', confidence: 0.6}
  - name: leitung
    label: Leitung
    group: team
    entity: person
    extract: Die Person, die das Projekt leitet, mit akademischem Titel.
    validate: Ansprechpersonen der Pressestelle oder Verwaltung leiten das Projekt nicht.
    rules:
      - {pattern: '(?:Projektleitung|Leitung)[:*|\s]+((?:(?:Prof|Dr)\. )*\p{Lu}[\pL-]+ \p{Lu}[\pL-]+)', confidence: 0.75}
  - name: team
    label: Team
    group: team
    list: true
    depends_on: [leitung]
    extract: Die Personen, die im Projekt arbeiten, mit Namen und samt der Leitung.
    validate: Ehemalige und bloße Mitautorinnen und Mitautoren gehören nicht dazu.
    rules:
      - {pattern: '(?m)^- \**((?:(?:Prof|Dr)\. )*\p{Lu}[\pL-]+ \p{Lu}[\pL-]+)', page: team, confidence: 0.7}
  - name: partner
    label: Partner
    group: team
    list: true
    entity: organization
    depends_on: [einrichtung]
    extract: Weitere Einrichtungen und Unternehmen, die am Projekt mitarbeiten.
    validate: Die tragende Einrichtung und reine Förderer sind keine Partner.
    rules:
      - {pattern: 'Partner (?:sind|ist) (?:die|der|das) (\p{Lu}[\pL-]+(?: \p{Lu}[\pL-]+)*)', confidence: 0.55}
  - name: ziele
    label: Ziele
    group: details
    derived: true
    depends_on: [name]
    extract: Was das Projekt erreichen will, in höchstens drei Sätzen.
    validate: Ziele sind Vorhaben, keine schon erreichten Ergebnisse.
  - name: ergebnisse
    label: Ergebnisse
    group: details
    derived: true
    extract: Was das Projekt bisher erreicht oder bereitgestellt hat, in höchstens drei Sätzen.
    validate: Geplantes ist kein Ergebnis.
  - name: publikationen
    label: Publikationen
    group: details
    list: true
    extract: Die Titel von höchstens drei Veröffentlichungen des Projekts.
    validate: Nur der Titel, ohne Namen und Jahr.
    rules:
      - {pattern: '\(\d{4}\): ([^.\n]+)\.', confidence: 0.7}
  - name: fachgebiet
    label: Fachgebiet
    group: einordnung
    derived: true
    values: [Geistes- und Sozialwissenschaften, Lebenswissenschaften, Naturwissenschaften, Ingenieurwissenschaften]
    extract: Der Wissenschaftsbereich, in dem das Projekt KI anwendet.
    validate: Entscheidend ist die Anwendung, nicht die Methode.
  - name: methoden
    label: Methoden
    group: einordnung
    list: true
    entity: technology
    extract: Die KI-Methoden, die das Projekt einsetzt oder entwickelt.
    validate: Das Wort „KI“ allein ist keine Methode.
    rules:
      - {pattern: '(?i)maschinelle[smn] Lernen', value: Maschinelles Lernen, confidence: 0.75}
      - {keywords: [Deep Learning, Reinforcement Learning, Computer Vision, Sprachmodelle], confidence: 0.75}
  - name: offene_daten
    label: Offene Daten
    group: einordnung
    type: boolean
    extract: Ob das Projekt Daten, Modelle oder Quelltext frei zugänglich macht.
    validate: Schweigt die Quelle dazu, gibt es keinen Wert.
    rules:
      - {keywords: [frei zugänglich, Open Source, Open Data], value: 'true', confidence: 0.55}
  - name: email
    label: E-Mail
    group: kontakt
    type: email
    extract: Die E-Mail-Adresse des Projekts.
    validate: Adressen von Webredaktion, Presse und Datenschutz zählen nicht.
    rules:
      - {meta: '*.email', confidence: 0.9}
      - {pattern: '[\w.+-]+@[\w-]+(?:\.[\w-]+)+', confidence: 0.7}
  - name: telefon
    label: Telefon
    group: kontakt
    extract: Die Telefonnummer des Projekts.
    validate: Eine Faxnummer oder die Zentrale der Hochschule zählt nicht.
    rules:
      - {meta: '*.telephone', confidence: 0.9}
      - {pattern: '(?:Telefon|Tel\.)[:*|\s\[]+(\+?\d[\d /()-]{6,}\d)', confidence: 0.75}
  - name: anschrift
    label: Anschrift
    group: kontakt
    extract: Straße und Hausnummer des Projekts.
    validate: Ohne Postleitzahl und Ort.
    rules:
      - {meta: '*.streetAddress', confidence: 0.9}
