# German for what every interface may have to say. Messages explains the formats.
you are not signed in: Sie sind nicht angemeldet
there is nothing at this address: unter dieser Adresse gibt es nichts
authentication is not available; try again: die Anmeldung ist nicht erreichbar; versuchen Sie es erneut
the request is larger than %d bytes: die Anfrage ist größer als %d Bytes
the member %q cannot be a JSON %s: '%q kann kein JSON-Wert der Art %s sein'
the server failed; its log has the reason: Fehler im Server; der Grund steht in seinem Protokoll
the store or a model is not available; try again: der Speicher oder ein Modell ist nicht erreichbar; versuchen Sie es erneut
a page of another origin may not change anything here: eine fremde Seite darf hier nichts ändern
no tier answered: kein Modell hat geantwortet

# How a value fails its schema
is required but missing: ist ein Pflichtfeld und fehlt
is not a property of the schema: ist hier nicht vorgesehen
is not a valid email: ist keine gültige E-Mail-Adresse
is not a valid uri: ist keine gültige Webadresse, wie https://uni.example/
is not a valid date-time: ist kein gültiger Zeitpunkt, wie 2031-04-09T14:30:00+02:00
is not a valid %s: ist kein gültiger Wert der Art %s
must be one of %s: 'muss einer dieser Werte sein: %s'
value must be %s: muss %s sein
does not match pattern %s: passt nicht zum Muster %s
length must be >= %d, but got %d: braucht mindestens %d Zeichen, hat aber %d
length must be <= %d, but got %d: darf höchstens %d Zeichen haben, hat aber %d
must be >= %s: muss mindestens %s sein
must be <= %s: darf höchstens %s sein
must be > %s: muss größer als %s sein
must be < %s: muss kleiner als %s sein
must be a multiple of %s: muss ein Vielfaches von %s sein
minimum %d items required, but found %d items: braucht mindestens %d Einträge, hat aber %d
maximum %d items required, but found %d items: darf höchstens %d Einträge haben, hat aber %d
items at index %d and %d are equal: enthält einen Eintrag doppelt
the number is too large or too long: die Zahl ist zu groß oder zu lang
matches a form that the schema forbids: ist in dieser Form nicht erlaubt
matches none of the alternatives; for the closest, %w: 'passt zu keiner erlaubten Form; zur nächstliegenden: %w'
expected integer or null, but got number: muss eine ganze Zahl sein
expected %s, but got %s: erwartet war %s, nicht %s

# Why an extracted value is in doubt
no quote was given for it: es wurde kein Zitat dafür genannt
its quote is not in the document: sein Zitat steht nicht im Dokument
the document does not state it: das Dokument macht dazu keine Angabe
its quote does not state that value: sein Zitat nennt diesen Wert nicht
its quote stands in another row than the rest of its item: sein Zitat steht in einer anderen Zeile als der Rest des Eintrags
the confidence %g is below %g: die Konfidenz %s liegt unter %s
it depends on %q, which failed: es hängt von %q ab, das nicht ausgelesen wurde
phase two finds too little support in the document: die zweite Lesung findet zu wenig Belege im Dokument
its check digits are wrong: die Prüfziffern stimmen nicht
it does not have the country code and length of an IBAN: es hat nicht den Ländercode und die Länge einer IBAN
it does not have the form of one phone number: es hat nicht die Form einer Telefonnummer
the printed page does not show this value: die gedruckte Seite zeigt diesen Wert nicht
the printed page shows another value: die gedruckte Seite zeigt einen anderen Wert
the file's own data gives another value than its printed page: die Daten der Datei nennen einen anderen Wert als ihre gedruckte Seite
parts of the document give different values: Teile des Dokuments nennen verschiedene Werte
