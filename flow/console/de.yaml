# The German for each English sentence of the console.

pages:
  # The frame, and what several pages say
  console: Konsole
  Not signed in: Nicht angemeldet
  Not found: Nicht gefunden
  That did not work: Das hat nicht geklappt
  Try again: Erneut versuchen
  Cancel: Abbrechen
  Close: Schließen
  Save: Speichern
  Delete: Löschen
  Open: Öffnen
  Name: Name
  Description: Beschreibung
  Input: Eingabe
  Output: Ausgabe
  Variables: Variablen
  Workflow: Workflow
  Workflows: Workflows
  Run: Lauf
  Runs: Läufe
  Version: Version
  Versions: Versionen
  Version %s: Version %s
  version %s: Version %s
  draft: Entwurf
  archived: archiviert
  running: läuft
  waiting: wartet
  succeeded: erfolgreich
  failed: fehlgeschlagen
  canceled: abgebrochen
  paused: angehalten
  ended, %s item failed: beendet, %s Element fehlgeschlagen
  ended, %s items failed: beendet, %s Elemente fehlgeschlagen
  Editor: Editor
  Versions and A/B test: Versionen und A/B-Test
  Views of the workflow: Ansichten des Workflows
  '“%s”': '„%s“'

  # The list of workflows
  New workflow: Neuer Workflow
  Letters, digits, _, - and . without spaces: Buchstaben, Ziffern, _, - und . ohne Leerzeichen
  Create: Anlegen
  Import a blueprint: Bauplan importieren
  File: Datei
  JSON or YAML. It becomes the draft of a new workflow.: JSON oder YAML. Daraus wird der Entwurf eines neuen Workflows.
  Import: Importieren
  State: Stand
  Changed: Geändert
  No workflows yet: Noch keine Workflows
  Create one and add nodes to it, or import a blueprint.:
    Legen Sie einen an und fügen Sie Knoten hinzu, oder importieren Sie einen Bauplan.
  Archived (%s): Archiviert (%s)
  No longer needed?: Nicht mehr gebraucht?
  Delete %s for good?: '%s endgültig löschen?'
  Its versions, draft, secrets, runs and marks are erased. Archiving would keep them.:
    Versionen, Entwurf, Geheimnisse, Läufe und Bewertungen werden gelöscht. Beim Archivieren bleiben sie erhalten.
  Type its name to confirm: Geben Sie zur Bestätigung seinen Namen ein
  That is not the name of this workflow.: Das ist nicht der Name dieses Workflows.
  Archive %s?: '%s archivieren?'
  It takes no more starts. Runs under way go on, and you can restore it at any time.:
    Er lässt sich nicht mehr starten. Begonnene Läufe gehen weiter, und Sie können ihn jederzeit wiederherstellen.
  Archive: Archivieren
  Restore: Wiederherstellen
  Delete the workflow: Workflow löschen

  # The editor
  That would have undone somebody else's work. You now see their draft.:
    Das hätte die Arbeit einer anderen Person rückgängig gemacht. Sie sehen jetzt deren Entwurf.
  Selection: Auswahl
  Connection: Verbindung
  Connections: Verbindungen
  From %s (%s) to %s: Von %s (%s) nach %s
  '%s field not saved': '%s Feld ungespeichert'
  '%s fields not saved': '%s Felder ungespeichert'
  Saving…: Speichert…
  Editing…: In Bearbeitung…
  Saved: Gespeichert
  'Not saved: %s': 'Nicht gespeichert: %s'
  Fields not saved: Nicht alles gespeichert
  The node %s has been deleted, but you had changed %s.: Der Knoten %s wurde gelöscht, aber Sie hatten %s geändert.
  Somebody else has just changed %s, so it stays.: Jemand anderes hat %s soeben geändert, daher bleibt der Knoten.
  draft of version %s: Entwurf zu Version %s
  '%s problem': '%s Problem'
  '%s problems': '%s Probleme'
  '%s warning': '%s Warnung'
  '%s warnings': '%s Warnungen'
  Problems and warnings: Probleme und Warnungen
  Undo: Rückgängig
  Ctrl+Z: Strg+Z
  Redo: Wiederholen
  Ctrl+Shift+Z: Strg+Umschalt+Z
  Try: Testen
  Review and publish: Veröffentlichen…
  Start a run: Lauf starten
  Click a node or a type to connect %s (%s). Esc cancels.:
    Klicken Sie auf einen Knoten oder Typ, um %s (%s) zu verbinden. Esc bricht ab.
  A new node follows %s (%s). Click a port to choose another.:
    Ein neuer Knoten folgt auf %s (%s). Ein Klick auf einen Ausgang ändert das.
  Click a node to set it up, or a port to connect it.:
    Klicken Sie auf einen Knoten, um ihn einzurichten, oder auf einen Ausgang, um ihn zu verbinden.
  Choose the first node from the list of types.: Wählen Sie den ersten Knoten aus der Liste der Typen.
  Find a type: Typ suchen
  Node types: Knotentypen
  Graph: Graph
  Zoom out: Verkleinern
  Zoom in: Vergrößern
  Fit: Einpassen
  per item: je Element
  next: weiter
  Connect…: Verbinden…
  Connect %s: '%s verbinden'
  Connect %s to: '%s verbinden mit'
  Disconnect %s: Von %s trennen
  First node: Erster Knoten
  Draft: Entwurf
  Download: Herunterladen
  Discard: Verwerfen
  Discard the draft?: Entwurf verwerfen?
  The editor goes back to version %s.: Der Editor kehrt zu Version %s zurück.
  The workflow was never published, so it is deleted.: Der Workflow wurde nie veröffentlicht und wird daher gelöscht.

  # Forms
  this is not valid JSON. Text that starts like JSON needs double quotes around it.:
    Das ist kein gültiges JSON. Text, der wie JSON beginnt, gehört in gerade doppelte Anführungszeichen.
  'Example: ': 'Beispiel: '
  default (%s): Vorgabe (%s)
  '%s or ${…}': '%s oder ${…}'
  '${…} or a JSON %s': '${…} oder JSON (%s)'
  Add: Hinzufügen
  Remove: Entfernen
  Remove from %s: Aus %s entfernen
  Expressions read its output as nodes.ID: Ausdrücke lesen seine Ausgabe als nodes.ID
  Description, timeout and retry: Beschreibung, Zeitlimit und Wiederholung
  Timeout: Zeitlimit
  For one attempt, such as 90s, 1h30m or 7d: Für einen Versuch, etwa 90s, 1h30m oder 7d
  Retries: Wiederholung
  Attempts: Versuche
  Delay: Pause
  Max delay: Längste Pause
  Also retry: Auch wiederholen bei
  Kinds of error besides the transient ones, such as unknown: Fehlerarten neben den vorübergehenden, etwa unknown
  Only an object can be edited as fields. Clear the input first.:
    Nur ein Objekt lässt sich in Feldern bearbeiten. Leeren Sie zuerst die Eingabe.
  Edit as fields: In Feldern bearbeiten
  Edit as JSON or one expression: Als JSON oder einen Ausdruck bearbeiten
  Empty means the output of the node before. ${…} reads input, prev, nodes.ID, vars.NAME and, in a loop, item.:
    Leer steht für die Ausgabe des vorigen Knotens. ${…} liest input, prev, nodes.ID, vars.NAME und in einer Schleife item.
  Settings: Einstellungen

  # Variables and secrets
  Variable: Variable
  Secret: Geheimnis
  secret: geheim
  secret, not set: geheim, ohne Wert
  Add a variable: Variable hinzufügen
  Add a secret: Geheimnis hinzufügen
  Default: Vorgabe
  Value: Wert
  Text or JSON. A start may replace it.: Text oder JSON. Ein Start kann den Wert ersetzen.
  There already is a variable %s.: Es gibt schon eine Variable %s.
  Choose which value to keep.: Wählen Sie, welcher Wert gelten soll.
  Erase the value: Wert löschen
  It applies at once, to all versions, and is never shown again. Empty keeps the one that is set.:
    Er gilt sofort für alle Versionen und wird nie wieder angezeigt. Bleibt das Feld leer, gilt der bisherige.
  Expressions read it as vars.NAME: Ausdrücke lesen den Wert als vars.NAME

  # Publishing and versions
  'These fields are not saved, so their old values apply: %s.':
    'Diese Felder sind nicht gespeichert, daher gelten ihre alten Werte: %s.'
  Nothing can be published now: Veröffentlichen ist gerade nicht möglich
  Not published, because the draft has changed. Close this and review again.:
    Nicht veröffentlicht, weil sich der Entwurf geändert hat. Schließen Sie das Fenster und prüfen Sie erneut.
  Published version %s: Version %s ist veröffentlicht
  Changes since version %s: Änderungen seit Version %s
  The first version: Die erste Version
  Fix %s problem before you publish.: Beheben Sie vor dem Veröffentlichen %s Problem.
  Fix %s problems before you publish.: Beheben Sie vor dem Veröffentlichen %s Probleme.
  Version %s became the current one after this draft was begun. Publishing replaces it.:
    Version %s wurde aktuell, nachdem dieser Entwurf begonnen war. Das Veröffentlichen ersetzt sie.
  An A/B test is running. The new version gets no starts until it joins the test or the test ends.:
    Ein A/B-Test läuft. Die neue Version erhält erst Starts, wenn sie daran teilnimmt oder er endet.
  The workflow is archived. Publishing opens it to starts again.:
    Der Workflow ist archiviert. Nach dem Veröffentlichen lässt er sich wieder starten.
  'These secrets have no value yet: %s.': 'Diese Geheimnisse haben noch keinen Wert: %s.'
  Publish without them: Ohne sie veröffentlichen
  Publish: Veröffentlichen
  workflow: Workflow
  variable: Variable
  node: Knoten
  edge: Verbindung
  Nothing differs.: Es gibt keinen Unterschied.
  added: neu
  removed: entfernt
  changed: geändert
  Make version %s the current one?: Version %s zur aktuellen machen?
  New runs start on it, and those under way keep their version.:
    Neue Läufe starten damit, begonnene behalten ihre Version.
  Make it current: Zur aktuellen machen
  Make current: Aktivieren
  current: aktuell
  Changes: Änderungen
  From version %s to %s: Von Version %s zu %s
  Roll back: Zurückkehren
  Published: Veröffentlicht
  Nothing is published: Nichts ist veröffentlicht
  Publish the draft in the editor.: Veröffentlichen Sie den Entwurf im Editor.

  # A/B tests
  A/B test: A/B-Test
  Success rate: Erfolgsquote
  Mean latency: Mittlere Dauer
  Mean cost: Mittlere Kosten
  Audited without a bad mark: Geprüft ohne Beanstandung
  No data yet: Noch keine Daten
  leads: führt
  '%s to %s': '%s bis %s'
  '%s good, %s bad': '%s gut, %s schlecht'
  '%s run with failed items': '%s Lauf mit fehlgeschlagenen Elementen'
  '%s runs with failed items': '%s Läufe mit fehlgeschlagenen Elementen'
  '%s is clearly worse: %s, against %s for version %s.': '%s: deutlich schlechter, mit %s gegenüber %s bei Version %s.'
  '%s is worse so far: %s, against %s for version %s.': '%s: bisher schlechter, mit %s gegenüber %s bei Version %s.'
  Its successes include %s.: 'Als Erfolg gezählt: %s.'
  It does not clearly lead in any measure.: Sie führt in keiner Kennzahl deutlich.
  Split the starts: Starts aufteilen
  Each version gets starts by its weight, and a key always gets the same version. An empty weight leaves a version out.:
    Jede Version erhält Starts nach ihrem Gewicht, ein Schlüssel immer dieselbe Version. Ohne Gewicht nimmt eine Version nicht teil.
  Adding or leaving out a version begins the comparison anew.:
    Kommt eine Version hinzu oder fällt weg, beginnt der Vergleich neu.
  Publish a second version to compare the two.: Veröffentlichen Sie eine zweite Version, um beide zu vergleichen.
  Split the starts between versions and compare how they do.:
    Teilen Sie die Starts auf Versionen auf und vergleichen Sie die Ergebnisse.
  Start an A/B test: A/B-Test starten
  Promote version %s?: Version %s übernehmen?
  The test ends, and all starts go to this version.: Der Test endet, und alle Starts gehen an diese Version.
  Promote: Übernehmen
  The A/B test ends.: Der A/B-Test endet.
  End the A/B test?: A/B-Test beenden?
  All starts go to the current version again.: Alle Starts gehen wieder an die aktuelle Version.
  End it: Test beenden
  End: Beenden
  'Since ': 'Seit '
  Refresh: Aktualisieren
  Weights: Gewichte
  '%s of starts': '%s der Starts'
  'the newest ': 'die neuesten '
  '%s run': '%s Lauf'
  '%s runs': '%s Läufe'
  Ranges are 95% confidence intervals. A version leads when its whole range is better than the others.:
    Die Spannen sind 95-%-Konfidenzintervalle. Eine Version führt, wenn ihre ganze Spanne besser ist als die der anderen.

  # Runs
  JSON or text. Expressions read it as input.: JSON oder Text. Ausdrücke lesen den Wert als input.
  Try the draft: Entwurf testen
  Start %s: '%s starten'
  Start: Starten
  'Its nodes really run: requests are sent and models are asked.':
    'Die Knoten laufen wirklich: Anfragen werden gesendet und Modelle gefragt.'
  Key: Schlüssel
  A second start with this key gives the first run. In an A/B test it picks the version.:
    Ein zweiter Start mit diesem Schlüssel liefert den ersten Lauf. Im A/B-Test bestimmt er die Version.
  retried: wiederholt
  for %s: auf %s
  Calls are paused, so a retry can succeed only after: Die Aufrufe sind ausgesetzt; eine Wiederholung gelingt erst nach dem
  '%s of its runs succeeded, and no other version has any to compare.':
    '%s ihrer Läufe waren erfolgreich, und keine andere Version hat Läufe zum Vergleich.'
  Several nodes wait, and only one takes a signal. To choose it, open that node and send the signal there.:
    Mehrere Knoten warten, und nur einer nimmt ein Signal an. Um ihn zu wählen, öffnen Sie ihn und senden es dort.
  running or waiting: läuft oder wartet
  at %s: bei %s
  Status: Status
  Started: Gestartet
  Took: Dauer
  Tokens: Tokens
  Cost: Kosten
  None matches these filters.: Keiner passt zu diesen Filtern.
  Start a workflow, or try a draft.: Starten Sie einen Workflow, oder testen Sie einen Entwurf.
  No runs: Keine Läufe
  Newer: Neuere
  Older: Ältere
  Any: Alle
  Kind: Art
  Trials of drafts: Tests von Entwürfen
  From: Ab
  Before: Vor
  Details: Einzelheiten
  Retry: Wiederholen
  Retry the failed items?: Fehlgeschlagene Elemente wiederholen?
  Retry the failed items: Diese Elemente wiederholen
  A new run repeats only these items, each from its failed node. The nodes after the loop do not run again.:
    Ein neuer Lauf wiederholt nur diese Elemente, jeweils ab dem fehlgeschlagenen Knoten. Die Knoten nach der Schleife laufen nicht noch einmal.
  '%s item failed, and the run went on without it.': '%s Element ist fehlgeschlagen, und der Lauf ging ohne es weiter.'
  '%s items failed, and the run went on without them.':
    '%s Elemente sind fehlgeschlagen, und der Lauf ging ohne sie weiter.'
  This retry was canceled before all its items were done.:
    Diese Wiederholung wurde abgebrochen, bevor alle ihre Elemente fertig waren.
  Show the failures: Fehler anzeigen
  Open the retry: Wiederholung öffnen
  repeats the failed items of an earlier run: wiederholt die fehlgeschlagenen Elemente eines früheren Laufs
  Cancel the run?: Lauf abbrechen?
  Its nodes stop, and it cannot be continued.: Seine Knoten halten an, und er lässt sich nicht fortsetzen.
  Cancel the run: Lauf abbrechen
  Delete the run?: Lauf löschen?
  Its records and marks are erased.: Seine Aufzeichnungen und Bewertungen werden gelöscht.
  trial of the draft: Test des Entwurfs
  reconnecting: verbindet neu
  Back to the editor: Zurück zum Editor
  Retry from the failed node: Ab dem Fehler wiederholen
  'Failed at ': 'Fehlgeschlagen bei '
  '%s failed': '%s Fehler'
  '%s done': '%s fertig'
  '%s open': '%s offen'
  '%s left': '%s übrig'
  open: offen
  '%s running': '%s in Arbeit'
  '%s paused': '%s angehalten'
  '%s canceled': '%s abgebrochen'
  '%s attempts': '%s Versuche'
  '%s tokens': '%s Tokens'
  item %s: Element %s
  collapsed: eingeklappt
  Whole run: Ganzer Lauf
  '%s in, %s out': '%s hinein, %s heraus'
  '%s call': '%s Aufruf'
  '%s calls': '%s Aufrufe'
  Show all %s characters: Alle %s Zeichen anzeigen
  Click a node for its details, and a loop for its items.:
    Ein Klick auf einen Knoten zeigt seine Einzelheiten, bei einer Schleife ihre Elemente.
  Retried: Wiederholt
  '%s time': '%s Mal'
  '%s times': '%s Mal'
  This step has no record so far.: Zu diesem Schritt ist noch nichts aufgezeichnet.
  Items: Elemente
  Tool calls: Werkzeugaufrufe
  Blocks: Blöcke
  Nodes: Knoten
  Failures: Fehler
  Type: Typ
  Note: Notiz
  Branch: Zweig
  Until: Bis
  Tier: Stufe
  degraded: Notbetrieb
  Model: Modell
  Go to an item: Zu einem Element springen
  Position, from 0: Position, ab 0
  Previous: Zurück
  Next: Weiter
  Go to…: Gehe zu…

  # Signals
  Send a signal: Signal senden
  Send it a signal: Ihm ein Signal senden
  Send a signal to %s: Signal an %s senden
  Send: Senden
  The signal is sent: Das Signal ist gesendet
  Waiting for a signal: Warten auf ein Signal
  Waits for: Wartet auf
  waits for %s.: wartet auf %s.
  waiting for %s: wartet auf %s
  and %s more: und %s weitere
  'No node has taken these signals so far:': 'Diese Signale hat bisher kein Knoten angenommen:'
  'No node took these signals:': 'Diese Signale hat kein Knoten angenommen:'
  JSON or text: JSON oder Text
  Data: Daten
  No node waits for this name now. The signal is kept until one does.:
    Auf diesen Namen wartet gerade kein Knoten. Das Signal wird aufbewahrt, bis einer es tut.

  # Conversations
  Conversation: Gespräch
  user: Nutzer
  assistant: Assistent
  tool result: Ergebnis des Werkzeugs
  tool call: Werkzeugaufruf
  Good: Gut
  Bad: Schlecht
  Mark as good: Als gut bewerten
  Mark as bad: Als schlecht bewerten
  Remove the mark: Bewertung entfernen
  Marked good by %s: Von %s als gut bewertet
  Marked bad by %s: Von %s als schlecht bewertet

  # What to do about a failure
  The key or password was refused. Have the model's key corrected, or set the secret anew, and retry.:
    Der Schlüssel oder das Passwort wurde abgelehnt. Lassen Sie den Schlüssel des Modells berichtigen oder setzen Sie das Geheimnis neu, und wiederholen Sie.
  The account has no credit left. Have it topped up, and retry.:
    Das Konto hat kein Guthaben mehr. Lassen Sie es aufladen, und wiederholen Sie.
  The budget for model calls is spent. Have it raised, and retry.:
    Das Budget für Modellaufrufe ist verbraucht. Lassen Sie es erhöhen, und wiederholen Sie.
  The service takes fewer requests. Wait a little and retry, or give the loop a lower rate.:
    Der Dienst nimmt weniger Anfragen an. Wiederholen Sie etwas später, oder senken Sie die Rate der Schleife.
  The service is busy. Wait a little, and retry.: Der Dienst ist überlastet. Wiederholen Sie etwas später.
  The service failed or cannot be reached. Check its address, and retry once it runs.:
    Der Dienst ist gestört oder nicht erreichbar. Prüfen Sie die Adresse, und wiederholen Sie, sobald er läuft.
  Calls have stopped after repeated failures. Mend their cause, wait a little, and retry.:
    Nach mehreren Fehlern sind die Aufrufe ausgesetzt. Beheben Sie die Ursache, und wiederholen Sie etwas später.
  No answer came in time. Retry, or give the node a longer timeout.:
    Die Antwort kam nicht rechtzeitig. Wiederholen Sie, oder geben Sie dem Knoten ein längeres Zeitlimit.
  The vendor does not serve this model. Have its name corrected, and retry.:
    Der Anbieter führt dieses Modell nicht. Lassen Sie den Namen berichtigen, und wiederholen Sie.
  What the node asked for does not exist. Check the address or the name.:
    Was der Knoten angefragt hat, gibt es nicht. Prüfen Sie die Adresse oder den Namen.
  The service refused the request. Its answer below tells what to change.:
    Der Dienst hat die Anfrage abgelehnt. Seine Antwort unten sagt, was zu ändern ist.
  The node cannot use its input. Compare the input with what the node needs.:
    Der Knoten kann seine Eingabe nicht verwenden. Vergleichen Sie sie mit dem, was er braucht.
  The answer cannot be used. Retry, or make the node's instructions clearer.:
    Die Antwort ist unbrauchbar. Wiederholen Sie, oder fassen Sie die Anweisungen des Knotens klarer.
  The text is too long for the model. Pass it less.: Der Text ist für das Modell zu lang. Geben Sie ihm weniger.
  The model's answer was cut off. Ask it for less at a time.:
    Die Antwort des Modells wurde abgeschnitten. Verlangen Sie weniger auf einmal.
  The model or the site declined. A retry will hardly change that.:
    Das Modell oder die Website hat abgelehnt. Eine Wiederholung ändert daran kaum etwas.
  It is not known whether this took effect. Check that before you retry.:
    Ob das gewirkt hat, ist unbekannt. Prüfen Sie es vor dem Wiederholen.

types:
  Outputs its input, to shape a value.: Gibt seine Eingabe aus, um einen Wert zu formen.
  Runs all nodes behind it side by side.: Führt alle folgenden Knoten nebeneinander aus.
  Waits for all paths into it, and outputs their outputs by node id.:
    Wartet auf alle eingehenden Wege und gibt deren Ausgaben nach Knoten aus.
  Takes the branch true or false, as its input says, and passes the previous output on.:
    Nimmt je nach Eingabe den Zweig true oder false und reicht die vorige Ausgabe weiter.
  Takes the branch that equals its input, or else default, and passes the previous output on.:
    Nimmt den Zweig, der seiner Eingabe gleicht, sonst default, und reicht die vorige Ausgabe weiter.
  The values that have a branch of their own: Die Werte mit eigenem Zweig
  The workflow to run: Der auszuführende Workflow
  Its version; by default the one that is current when the node starts:
    Seine Version; ohne Angabe die beim Start des Knotens aktuelle
  Runs another workflow on its input, within this run, and outputs its output.:
    Führt innerhalb dieses Laufs einen anderen Workflow aus und gibt dessen Ausgabe aus.
  Waits for a duration such as "90s" or "7d", or until an RFC 3339 time, and passes the previous output on.:
    Wartet eine Dauer wie 90s oder 7d oder bis zu einem Zeitpunkt nach RFC 3339 und reicht die vorige Ausgabe weiter.
  The name of the signal: Der Name des Signals
  Waits for a signal and outputs its data. After the node's timeout it takes the branch timeout, or fails.:
    Wartet auf ein Signal und gibt dessen Daten aus. Nach dem Zeitlimit nimmt er den Zweig timeout oder schlägt fehl.
  How many items are under way at a time: Wie viele Elemente gleichzeitig laufen
  How many items start in a second at most; 0 means any number:
    Wie viele Elemente höchstens je Sekunde starten; 0 heißt beliebig viele
  Whether a failed item fails the loop or is only counted:
    Ob ein fehlgeschlagenes Element die Schleife beendet (fail) oder nur gezählt wird (continue)
  Whether the output lists the result of each item: Ob die Ausgabe das Ergebnis jedes Elements enthält
  Runs the nodes behind its port each for every item of a list, in a window and at a rate.:
    Führt die Knoten hinter dem Ausgang each für jedes Element einer Liste aus.
  The items: Die Elemente
  Stops its loop from starting further items. Those under way finish.:
    Seine Schleife startet keine weiteren Elemente. Begonnene laufen zu Ende.
  A list of field definitions, as for assay extract: Eine Liste von Felddefinitionen, wie für assay extract
  A JSON Schema, in place of fields: Ein JSON Schema, anstelle der Felder
  Whether to output the good fields when others fail: Ob die guten Felder ausgegeben werden, wenn andere fehlschlagen
  Whether to ask for the value alone: Ob nur nach dem Wert gefragt wird
  Whether to leave out the second, judging call: Ob der zweite, prüfende Aufruf entfällt
  Extracts a value from text or a document, and outputs it with the evidence for its fields.:
    Liest einen Wert aus einem Text oder Dokument und gibt ihn mit Belegen aus.
  The classes, each of which is a branch: Die Klassen, jede mit eigenem Zweig
  What the classes mean: Was die Klassen bedeuten
  Gives text one of its labels and takes that branch, or the plain one if none fits or no edge starts there.:
    Ordnet Text einer Klasse zu und nimmt deren Zweig, oder den einfachen, wenn keine passt oder dort nichts folgt.
  The system prompt: Der System-Prompt
  What the model may call: Was das Modell aufrufen darf
  How often the model is asked at most: Wie oft das Modell höchstens gefragt wird
  Lets a model work on its input with tools, each of which runs nodes, and outputs its answer.:
    Lässt ein Modell die Eingabe mit Werkzeugen bearbeiten, die Knoten ausführen, und gibt seine Antwort aus.
  What the session may call: Was die Sitzung aufrufen darf
  Hands over to an outside session, such as a call or chat, and runs its tools until it ends.:
    Übergibt an eine äußere Sitzung, etwa einen Anruf oder Chat, und führt bis zu deren Ende ihre Werkzeuge aus.
  'Its nodes lie behind the port tool:NAME': 'Seine Knoten liegen hinter dem Ausgang tool:NAME'
  The JSON Schema of its arguments: Das JSON Schema seiner Argumente
  Reads the website at a URL, and outputs it as one Markdown document.:
    Liest die Website unter einer Adresse und gibt sie als ein Markdown-Dokument aus.
  Reads a PDF, scan, Office file or mail from its data in base64, and outputs it as a Markdown document.:
    Liest ein PDF, einen Scan, eine Office-Datei oder Mail aus base64 und gibt ein Markdown-Dokument aus.
  Statuses besides 2xx that are no failure: Statuscodes außer 2xx, die kein Fehler sind
  By default GET, or POST with a body: Ohne Angabe GET, mit Inhalt POST
  Parameters to escape and add to the URL: Parameter, die kodiert an die Adresse angehängt werden
  A string is sent as it is, anything else as JSON: Text wird unverändert gesendet, alles andere als JSON
  Sends an HTTP request with the node's Idempotency-Key, and outputs status, headers and body.:
    Sendet eine HTTP-Anfrage mit dem Idempotency-Key des Knotens und gibt Status, Header und Inhalt aus.

  # The labels that forms make of a setting's name
  Accept: Erlaubte Statuscodes
  Body: Inhalt
  Cases: Fälle
  Collect: Ergebnisse sammeln
  Fields: Felder
  Headers: Header
  Instructions: Anweisungen
  Labels: Klassen
  Max turns: Höchstzahl der Runden
  Method: Methode
  No evidence: Ohne Belege
  No judge: Ohne Prüfung
  On error: Bei Fehlern
  Partial: Teilergebnis
  Query: Parameter
  Tools: Werkzeuge
  Url: Adresse
  Window: Gleichzeitig

errors:
  # Where a problem lies
  'node %s, %s: %w': 'Knoten %s, %s: %w'
  'node %s: %w': 'Knoten %s: %w'
  '  %w': '  %w'
  'the blueprint has %d problems:': 'der Bauplan hat %d Probleme:'
  'line %d: %w': 'Zeile %d: %w'
  'line %d is not valid JSON: %s': 'Zeile %d ist kein gültiges JSON: %s'
  the key %.40q stands twice: der Schlüssel %q steht doppelt
  'field %q: %w': 'Feld %q: %w'
  'the input: %w': 'die Eingabe: %w'

  # Values
  must be %w: muss %w sein
  must be 1 to 64 letters, digits, "_", "-" and ".", and not start with %s:
    darf nur 1 bis 64 Buchstaben, Ziffern, „_“, „-“ und „.“ enthalten, keine Leerzeichen, und nicht mit „%s“ beginnen
  a secret's name must be %s:
    der Name eines Geheimnisses darf nur Buchstaben, Ziffern und „_“ enthalten und nicht mit einer Ziffer beginnen
  the run has no failed items: der Lauf hat keine fehlgeschlagenen Elemente
  the workflow %s has no experiment: für den Workflow %s läuft kein A/B-Test
  the response is over the limit of %d bytes: die Antwort ist größer als %d Bytes
  an expression that reads a secret has failed: ein Ausdruck, der ein Geheimnis liest, ist fehlgeschlagen
  must be 1 to 64 letters, digits, "_", "-" and ".":
    darf nur 1 bis 64 Buchstaben, Ziffern, „_“, „-“ und „.“ enthalten, keine Leerzeichen
  must be 1 to 64 letters, digits and "_", and start with no digit:
    darf nur 1 bis 64 Buchstaben, Ziffern und „_“ enthalten und nicht mit einer Ziffer beginnen
  must be unique, and 1 to 64 ASCII letters, digits, "_" and "-":
    muss eindeutig sein und aus 1 bis 64 Buchstaben ohne Umlaute, Ziffern, „_“ und „-“ bestehen
  a signal's name must be %w: der Name eines Signals muss %w sein
  '1 to 64 letters, digits, "_", "-" and "."': '1 bis 64 Buchstaben, Ziffern, „_“, „-“ und „.“ lang'
  expected string, but got %s: erwartet wird Text; setzen Sie den Wert in doppelte Anführungszeichen
  expected number, but got %s: erwartet wird eine Zahl, mit Punkt statt Komma
  expected integer, but got %s: erwartet wird eine ganze Zahl
  expected boolean, but got %s: erwartet wird true oder false
  expected object%s, but got %s: 'erwartet wird ein Objekt, etwa {"Name": "Wert"}'
  expected array%s, but got %s: erwartet wird eine Liste, etwa ["a", "b"]
  '%q is empty, reserved or stands twice': '%q ist leer, reserviert oder doppelt'
  is not JSON: ist kein JSON
  cannot be negative: darf nicht negativ sein
  cannot hold a negative number: darf keine negative Zahl enthalten
  want text: erwartet wird Text
  want a list: erwartet wird eine Liste
  want a whole number, without quotes or a point: erwartet wird eine ganze Zahl, ohne Anführungszeichen und Komma
  want an object with the fields %s: erwartet wird ein Objekt mit den Feldern %s
  want a duration with its unit, such as "90s", "1h30m" or "7d":
    erwartet wird eine Dauer mit Einheit, etwa 90s, 1h30m oder 7d
  'want a duration such as "90s" or "7d", or a time such as "2027-01-31T09:00:00+01:00"':
    'erwartet wird eine Dauer wie 90s oder 7d, oder ein Zeitpunkt wie 2027-01-31T09:00:00+01:00'
  unknown field; the fields are %s: unbekanntes Feld; es gibt %s
  'is text, but must be an object such as {"Name": "${…}"}':
    'ist Text, muss aber ein Objekt sein, etwa {"Name": "${…}"}'
  is text, but must be of the type %v; write one ${…} with nothing around it:
    ist Text, muss aber vom Typ %v sein; schreiben Sie ein einzelnes ${…} ohne etwas darum
  '%s must be a whole number, and not negative': '%s muss eine ganze Zahl ab 0 sein'
  must be at most 4,000 bytes: darf höchstens 4.000 Bytes lang sein

  # Graphs
  a blueprint needs a node: der Bauplan braucht einen Knoten
  two nodes have this id: ein anderer Knoten hat schon diese Id
  there is no node %.80q: es gibt keinen Knoten %q
  there is no such node: diesen Knoten gibt es nicht
  there is no edge %.200s: es gibt keine Verbindung %s
  unknown node type %.80q; the types are %s: unbekannter Knotentyp %q; es gibt %s
  '%.80q is not among the kinds %s': '%q gehört nicht zu den Fehlerarten %s'
  the edge to %s stands twice: die Verbindung zu %s steht doppelt
  there is no port %.80q; the ports are %s: es gibt keinen Ausgang %q; die Ausgänge sind %s
  the edges form the cycle %s -> %s; repeat with a loop node:
    die Verbindungen bilden den Kreis %s -> %s; zum Wiederholen dient der Knoten loop
  'unreachable: no path leads here from the start, %s': 'nicht erreichbar: vom Start %s führt kein Weg hierher'
  lies both %s and %s; what comes after a block follows the node that owns it:
    liegt zugleich in und außerhalb eines Blocks (%s, %s); was nach einem Block kommt, folgt auf dessen Knoten
  no edge starts at its port %q: an seinem Ausgang %q ist nichts angeschlossen
  a break must lie in the body of a loop: break muss in einer Schleife liegen
  a %s node needs an input: ein Knoten %s braucht eine Eingabe

  # Expressions
  '${…} is not filled in here, and stays as typed; put it in the input':
    '${…} wird hier nicht ersetzt und bleibt, wie es ist; schreiben Sie es in die Eingabe'
  'the expression cannot be read: %v': 'der Ausdruck ist nicht lesbar: %v'
  the expression is empty: der Ausdruck ist leer
  a ${ is not closed; write $${ for the plain characters:
    ein ${ ist nicht geschlossen; für die Zeichen selbst schreiben Sie $${
  there is no value to put into the text; ?? "" gives a default:
    es gibt keinen Wert für den Text; ?? "" setzt eine Vorgabe
  args exists only in the nodes of a tool: args gibt es nur in den Knoten eines Werkzeugs
  '%s exists only in the body of a loop': '%s gibt es nur in einer Schleife'
  '%s must be followed by a name, as in %s.NAME': auf %s muss ein Name folgen, etwa %s.NAME
  there is no variable %.80q: es gibt keine Variable %q
  a %s node would reveal the secret %s: ein Knoten %s würde das Geheimnis %s preisgeben
  unknown name %.80q; expressions can read %s:
    unbekannter Name %q; Ausdrücke lesen input, prev, nodes, vars, run, item, index und args
  'the node %s has not ended when this one runs: no path leads from it to here':
    'der Knoten %s ist nicht fertig, wenn dieser läuft: von ihm führt kein Weg hierher'
  the output of %s has no field %.80q; there are %s: die Ausgabe von %s hat kein Feld %q; es gibt %s

  # Nodes
  give either fields or schema: füllen Sie entweder Felder oder Schema aus
  'unknown key %q; known are: %s': unbekannter Schlüssel %q; es gibt %s
  no fields are defined: es sind keine Felder definiert
  unknown type %q%s: unbekannter Typ %q%s
  each class needs a name of its own, and %q is not one: jede Klasse braucht einen eigenen Namen, und %q ist keiner
  the url must be a whole http or https address:
    'die Adresse muss vollständig sein und mit http:// oder https:// beginnen'
  the header %.80q has a name or value that HTTP forbids: Name oder Wert des Headers %q ist in HTTP nicht erlaubt
  '%s is not a public address: %s': '%s ist keine öffentliche Adresse: %s'
  '%s %s: status %d': '%s %s: Status %d'
  'it answered: %s': 'die Antwort war: %s'
  the response is not text: die Antwort ist kein Text
  the response claims to be JSON, and is not: die Antwort gibt sich als JSON aus, ist aber keines
  the input is null, and no list; add ?? [] to its expression if that means none:
    die Eingabe ist null und keine Liste; ergänzen Sie den Ausdruck um ?? [], wenn das „keine“ heißt
  the circuit breaker is open: die Aufrufe sind vorerst ausgesetzt
  'the circuit breaker is open, after: %w': 'die Aufrufe sind vorerst ausgesetzt, nach: %w'
  the input is no list: die Eingabe ist keine Liste
  the input has no text: die Eingabe enthält keinen Text
  the model gave no answer: das Modell hat nicht geantwortet
  the model still calls tools in its turn %d; see max_turns:
    das Modell ruft in Runde %d noch immer Werkzeuge auf; erhöhen Sie die Höchstzahl der Runden
  the node took longer than %s: der Knoten hat länger als %s gebraucht
  the secret %s is not set: das Geheimnis %s hat keinen Wert
  '%d items': '%d Elemente'
  taken over from the run %s: übernommen aus dem Lauf %s

  # Workflows and runs
  there is no workflow %.80q: es gibt keinen Workflow %q
  there is no version %d of the workflow %.80q: es gibt keine Version %d des Workflows %q
  there already is a workflow %s: es gibt schon einen Workflow %s
  '%s has changed the workflow since you read it': '%s hat den Workflow inzwischen geändert'
  the workflow %s is only a draft; publish it first: der Workflow %s ist nur ein Entwurf; veröffentlichen Sie ihn zuerst
  the workflow %s is archived: der Workflow %s ist archiviert
  the workflow has running or failed runs; cancel them, or archive it:
    der Workflow hat laufende oder fehlgeschlagene Läufe; brechen Sie diese ab, oder archivieren Sie ihn
  version %d of the workflow %s runs this one: Version %d des Workflows %s ruft diesen auf
  the workflow has no variable %.80q that a start may set: der Workflow hat keine Variable %q, die ein Start setzen darf
  the key has already started the run %s, with another input:
    dieser Schlüssel hat schon den Lauf %s gestartet, mit anderer Eingabe
  the tenant may start %g runs a second: je Sekunde dürfen %g Läufe starten
  the tenant may have %d runs at a time: es dürfen höchstens %d Läufe gleichzeitig laufen
  there is no run %.80q: es gibt keinen Lauf %q
  the run has no step %.80q so far: der Lauf hat bisher keinen Schritt %q
  the run has the status %s: das geht nicht, denn der Lauf hat den Status %s
  the run %s still retries its failed items: der Lauf %s wiederholt noch seine fehlgeschlagenen Elemente
  the node %s has ended: der Knoten %s ist schon beendet
  an experiment has 2 to %d versions: ein A/B-Test braucht 2 bis %d Versionen
  some weight must be over 0: mindestens ein Gewicht muss über 0 liegen
  must be from 0 to %d: muss zwischen 0 und %d liegen
