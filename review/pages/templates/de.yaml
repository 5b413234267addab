# The German for each English sentence of the pages.
review: Prüfung
Queue: Warteschlange
Quality: Qualität
Value: Wert
Not signed in: Nicht angemeldet
Not found: Nicht gefunden
That did not work: Das hat nicht geklappt
"%.1f%%": "%.1f %%"

Low confidence: Geringe Sicherheit
Not found in the document: Nicht im Dokument gefunden
The quote says something else: Das Zitat sagt etwas anderes
Two readings: Zwei Lesarten
The document disagrees with itself: Das Dokument widerspricht sich
Fails a check: Besteht eine Prüfung nicht
Wrong check digits: Falsche Prüfziffern
Not extracted: Nicht ausgelesen
Rows are missing: Es fehlen Zeilen
Depends on a failed field: Hängt von einem fehlenden Feld ab
Not judged: Nicht bewertet
Too little support: Zu schwach belegt
Cleaning failed: Bereinigung fehlgeschlagen
Not calibrated: Nicht kalibriert
No confidence: Sicherheit unbekannt
Required, and missing: Pflichtfeld fehlt
Audit: Stichprobe
New row: Neue Zeile

Reason: Grund
Any reason: Jeder Grund
Age: Alter
Any age: Jedes Alter
Older than an hour: Älter als eine Stunde
Older than a day: Älter als ein Tag
Older than a week: Älter als eine Woche
Filter: Filtern
Start with the oldest: Mit dem ältesten beginnen
Document: Dokument
Open fields: Offene Felder
Added: Eingang
Nothing to review: Nichts zu prüfen
Nothing waits that fits this filter.: Zu diesem Filter wartet nichts.
Documents with doubtful fields show up here.: Hier erscheinen Dokumente mit zweifelhaften Feldern.

Download the labels: Labels herunterladen
The audits contradict the certified precision. Check more documents, and calibrate again.: Die Stichproben widerlegen die zertifizierte Präzision. Prüfen Sie mehr Dokumente und kalibrieren Sie neu.
There are enough audits to certify a precision.: Die Stichproben reichen, um eine Präzision zu zertifizieren.
The next try to certify a precision comes after %d more audits.: Der nächste Versuch, eine Präzision zu zertifizieren, folgt nach %d weiteren Stichproben.
Certified precision: Zertifizierte Präzision
Audited precision: Präzision der Stichproben
"%s to %s, with 95%% confidence": "%s bis %s, mit 95 %% Konfidenz"
Audited documents: Geprüfte Stichproben
"%d of %d accepted values were right": "%d von %d übernommenen Werten waren richtig"
Precision is the share of right values among those that are accepted without a person. An audit is a document that was drawn at random and checked in every field.: Die Präzision ist der Anteil richtiger Werte unter denen, die ohne Prüfung übernommen werden. Eine Stichprobe ist ein zufällig gezogenes Dokument, bei dem jedes Feld geprüft wird.
Waiting: Wartend
Finished: Erledigt
Rejected: Abgelehnt

"Audit: check every field": "Stichprobe: jedes Feld prüfen"
Keys: Tasten
Reject: Ablehnen
Next document: Nächstes Dokument
Fields: Felder
Text: Text
Page %d: Seite %d
Nothing was doubtful, so the document was not kept.: Nichts war zweifelhaft, daher wurde das Dokument nicht aufbewahrt.
Reject this document?: Dieses Dokument ablehnen?
Why (optional): Grund (optional)
Cancel: Abbrechen
Close: Schließen
Save, and go to the next doubtful field: Speichern und zum nächsten zweifelhaften Feld
Take a rival value (also Alt 1 to 9): Einen anderen Wert übernehmen (auch Alt 1 bis 9)
The document does not state this field: Das Dokument nennt dieses Feld nicht
Take back what you typed: Eingabe zurücknehmen
Add or remove a row: Zeile hinzufügen oder entfernen
Switch between pages and text: Zwischen Seiten und Text wechseln
Scroll the document: Im Dokument blättern
Select words in the document to fill the field.: Markieren Sie Wörter im Dokument, um das Feld zu füllen.
"Yes": Ja
"No": Nein
Not stated: Nicht angegeben
Add a row: Zeile hinzufügen
Remove: Entfernen
This is right and complete: Das ist richtig und vollständig
Confirm: Bestätigen
Decided by: Entschieden von
Not yet saved: Noch nicht gespeichert
"This was changed meanwhile. Enter saves yours, and Esc keeps:": "Dies wurde inzwischen geändert. Enter speichert Ihren Wert, Esc behält:"
"Somebody has removed the row in which you typed:": "Jemand hat die Zeile mit Ihrer Eingabe entfernt:"
"The document says:": "Im Dokument steht:"
