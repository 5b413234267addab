# German for errors, beyond the shared ones. web.Messages explains the formats.
is no number; type it like 1,234.50: ist keine Zahl; schreiben Sie etwa 1.234,50
is no whole number: ist keine ganze Zahl
is no date; type it like 31/12/2031: ist kein Datum; schreiben Sie etwa 31.12.2031
is neither yes nor no: ist weder Ja noch Nein
is not JSON: ist kein JSON
can be read in two ways; choose one: hat zwei Lesarten; wählen Sie eine
"is required: give it a value, or reject the document": "ist ein Pflichtfeld: Geben Sie einen Wert an oder lehnen Sie das Dokument ab"
has the wrong length or check digits; look for a typing error: hat eine falsche Länge oder falsche Prüfziffern; suchen Sie nach einem Tippfehler
is no item of the list; items count from 0: ist kein Eintrag der Liste; gezählt wird ab 0
the queue %q has no item %q: die Warteschlange %q hat kein Dokument %q
the item is finished already, and can no longer be changed: das Dokument ist schon erledigt und lässt sich nicht mehr ändern
the item is rejected already, and can no longer be changed: das Dokument ist schon abgelehnt und lässt sich nicht mehr ändern
'%s was extracted again meanwhile': '%s wurde inzwischen neu ausgelesen'
'%s has decided %s meanwhile': '%s hat %s inzwischen entschieden'
a note can have at most %d bytes: eine Notiz darf höchstens %d Bytes lang sein
'the queue %q belongs to a program that checks its values: decide in that program''s pages':
  'die Warteschlange %q gehört einem Programm, das ihre Werte prüft: Entscheiden Sie auf dessen Seiten'
