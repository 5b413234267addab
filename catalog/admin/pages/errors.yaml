# German for the errors and reasons that an editor meets. A key is a format as it stands in the Go source,
# and web.Messages explains the rest. What is missing here is shown in English.

# Values
'the value is blank: enter one, or reject the field if it has none': 'der Wert ist leer: Geben Sie einen ein, oder verwerfen Sie das Feld, wenn es keinen hat'
the value is over the limit of %d bytes: der Wert ist länger als %d Bytes
the value of %q is not JSON: der Wert von %q ist kein JSON
'%.80q is not yes or no': '%q ist weder ja noch nein'
'%.80q is not one clear date: write it like 2031-04-09': '%q ist kein eindeutiges Datum: Schreiben Sie es wie 09.04.2031 oder 2031-04-09'
'%.80q is not one clear number: write it like 1234 or 1.2340': '%q ist keine eindeutige Zahl: Schreiben Sie sie wie 1234 oder 1,2340'
'%.80q has more than %d parts between "|"': '%q hat mehr als %d Teile zwischen „|“'
the check digits of %.80q are wrong: die Prüfziffern von %q stimmen nicht
'%.80q does not have the country code and length of an IBAN': '%q hat nicht den Ländercode und die Länge einer IBAN'
no change of this source waits to be confirmed: keine Änderung dieser Quelle wartet auf Bestätigung

# Sources and their lists
'line %d: %w': 'Zeile %d: %w'
and %d more: und %d weitere
the list holds no web address: die Liste enthält keine Webadresse
the list is over the limit of %d bytes: die Liste ist größer als %d Bytes
the address is missing: die Adresse fehlt
the address is over the limit of %d bytes: die Adresse ist länger als %d Bytes
'%.80q is not a web address': '%q ist keine Webadresse'
'%.80q is not one http or https address': '%q ist keine einzelne http- oder https-Adresse'
an address cannot hold a user name, and an email address is no website: eine Adresse darf keinen Benutzernamen enthalten, und eine E-Mail-Adresse ist keine Website
'has several addresses: put each in a row of its own': 'enthält mehrere Adressen: Setzen Sie jede in eine eigene Zeile'
'has several addresses: put each on a line of its own, or head their column "url"': 'enthält mehrere Adressen: Setzen Sie jede in eine eigene Zeile, oder nennen Sie die Spalte „url“'
'there are no sources to run: add some first': 'es gibt keine Quellen für einen Lauf: Fügen Sie zuerst welche hinzu'
discarding a dead letter needs a reason: zum Verwerfen braucht es einen Grund
the catalog has no such dead letter: diesen Fehlschlag gibt es nicht mehr

# Files
the file is empty: die Datei ist leer
the file is over the limit of %d bytes: die Datei ist größer als %d Bytes
this is a binary file, not a text file: das ist eine Binärdatei, keine Textdatei
'this is a workbook or an archive, not a text file: save it as CSV': 'das ist eine Arbeitsmappe oder ein Archiv, keine Textdatei: Speichern Sie sie als CSV'
the text is damaged, or is not UTF-8, UTF-16 or windows-1252; save it as UTF-8: der Text ist beschädigt oder unbekannt kodiert; speichern Sie ihn als UTF-8
'has a stray or unclosed quote mark: put the cell in quotes and double the quote marks in it': 'hat ein verirrtes oder offenes Anführungszeichen: Setzen Sie die Zelle in Anführungszeichen, und verdoppeln Sie die darin'
'has more cells than the header''s %d: put a cell that holds %q in quotes': 'hat mehr Zellen als die %d der Kopfzeile: Setzen Sie eine Zelle, die %q enthält, in Anführungszeichen'
'line %d is not valid JSON: %w': 'Zeile %d ist kein gültiges JSON: %w'
the key %.40q stands twice: der Schlüssel %q steht zweimal da
unknown key %q%w: unbekannter Schlüssel %q%w
'; did you mean %q?': '; meinten Sie %q?'
'; known are: %s': '; bekannt sind: %s'
'a tab: indent with spaces, not tabs': 'einen Tabulator: Rücken Sie mit Leerzeichen ein'

# Categories and prompts
the name %q must be 1 to 64 lower-case letters, digits, hyphens and underscores: der Schlüssel %q muss aus 1 bis 64 Kleinbuchstaben, Ziffern, Binde- und Unterstrichen bestehen
the language %q must be a code such as "de": die Sprache %q muss ein Kürzel wie „de“ sein
a category has at most %d fields: eine Kategorie hat höchstens %d Felder
the group name %q must be letters, digits, hyphens and underscores: der Gruppenschlüssel %q darf nur Buchstaben, Ziffern, Binde- und Unterstriche enthalten
the group %q stands twice: die Gruppe %q steht zweimal da
'the group %q has the display %q: use table, list, text or tags': 'die Gruppe %q hat die Darstellung %q: Erlaubt sind table, list, text und tags'
the field name %q must be up to 60 letters, digits, hyphens and underscores: der Feldschlüssel %q darf nur bis zu 60 Buchstaben, Ziffern, Binde- und Unterstriche enthalten
the field %q is in the group %q, which is not among the groups: das Feld %q gehört zur Gruppe %q, die es nicht gibt
the title or summary field %q is not among the fields: das Feld %q für Titel oder Zusammenfassung gibt es nicht
'the template''s variable %s is no field or group: write \%s for the text itself': 'die Variable %s der Vorlage ist weder Feld noch Gruppe: Für den Text selbst schreiben Sie \%s'
'the field %q names the entity type %q: use one of %v': 'das Feld %q nennt den Entitätstyp %q: Erlaubt sind %v'
the category %q has no active field: die Kategorie %q hat kein aktives Feld
'the category %q still has sources (%d): delete them first': 'die Kategorie %q hat noch Quellen (%d): Löschen Sie diese zuerst'
the category %q exists already: die Kategorie %q gibt es schon
'%q is not a CSS selector': '%q ist kein CSS-Selektor'
no fields are defined: es sind keine Felder definiert
'field %q: %w': 'Feld %q: %w'
field %q depends on %q, which is not defined%w: das Feld %q hängt von %q ab, das es nicht gibt%w
it has no name: es hat keinen Schlüssel
the name is used twice: der Schlüssel ist schon vergeben
unknown type %q%w: unbekannter Typ %q%w
an object needs fields: ein Datensatz braucht Bestandteile
only an object has fields: nur ein Datensatz hat Bestandteile
only a string has values: nur ein Text kann erlaubte Werte haben
only a string has a pattern: nur ein Text kann einen regulären Ausdruck haben
error parsing regexp: der reguläre Ausdruck ist fehlerhaft
the threshold must lie between 0 and 1: die nötige Konfidenz muss zwischen 0 und 1 liegen
the dependencies form a cycle: die Abhängigkeiten bilden einen Kreis
the prompt %q is over the limit of %d bytes: der Prompt %q ist länger als %d Bytes
two fields share the prompt %q and give it different text: zwei Felder teilen den Prompt %q und geben ihm verschiedene Texte

# Entities
an entity needs a name: eine Entität braucht einen Namen
a name is over the limit of %d characters: ein Name ist länger als %d Zeichen
a spelling needs a letter or digit: eine Schreibweise braucht einen Buchstaben oder eine Ziffer
the entity id %q is taken: die Kennung %q ist vergeben
the id %q is taken by an earlier row with another name: die Kennung %q gehört schon einer früheren Zeile mit anderem Namen
'unknown entity type %.40q: use one of %v': 'unbekannter Entitätstyp %q: Erlaubt sind %v'
entities of the types %s and %s cannot be merged: Entitäten der Typen %s und %s lassen sich nicht zusammenführen
no row can be imported: keine Zeile lässt sich importieren
the file holds no entities: die Datei enthält keine Entitäten
not a JSON object: kein JSON-Objekt
the file is no JSON, and no CSV with a column "name"; of a ROR dump, take the zip or JSON file: die Datei ist weder JSON noch CSV mit einer Spalte „Name“; nehmen Sie von einem ROR-Export die ZIP- oder JSON-Datei
the zip archive holds no JSON file; save a spreadsheet as CSV: das ZIP-Archiv enthält keine JSON-Datei; speichern Sie eine Tabelle als CSV
the same name: derselbe Name
the same words: dieselben Wörter
the same words, but for a typo: dieselben Wörter bis auf einen Tippfehler
a confirmed spelling: eine bestätigte Schreibweise
its acronym: ihre Abkürzung
only an acronym fits: nur eine Abkürzung passt
the name without its city: der Name ohne den Ort
the names are spelled alike: die Namen werden ähnlich geschrieben
the words are alike: die Wörter sind ähnlich
a few words are shared: einige Wörter stimmen überein
the mention lacks words of the name: der Nennung fehlen Wörter des Namens
the kind of institution differs: die Art der Einrichtung ist eine andere
another entity fits better: eine andere Entität passt besser
'ambiguous: it fits %d entities, and no context settles it': 'mehrdeutig: Es passen %d Entitäten, und der Zusammenhang entscheidet nicht'

# What is gone, or was changed by somebody else
there is no source %.80q: die Quelle %q gibt es nicht
there is no category %q: die Kategorie %q gibt es nicht
there is no prompt %q: den Prompt %q gibt es nicht
there is no text of the source %q: die Quelle %q wurde noch nicht gelesen
no such entity: diese Entität gibt es nicht
the category has no field %q: die Kategorie hat kein Feld %q
the source has no active field %q: die Quelle hat kein aktives Feld %q
the category %q has no active field %.80q: die Kategorie %q hat kein aktives Feld %q
the field does not hold that name: das Feld enthält diesen Namen nicht mehr
the field %q does not hold that name: das Feld %q enthält diesen Namen nicht mehr
the field %q has changed meanwhile: das Feld %q wurde inzwischen geändert
'%w changed the field %q meanwhile': '%w hat das Feld %q inzwischen geändert'
a run or another editor: ein Lauf oder jemand anderes
a run or another editor changed the profile meanwhile: ein Lauf oder jemand anderes hat das Profil inzwischen geändert
'%s changed the category %q or one of its prompts meanwhile': '%s hat die Kategorie %q oder einen ihrer Prompts inzwischen geändert'
the category %q was deleted meanwhile: die Kategorie %q wurde inzwischen gelöscht
'%s saved version %d of the prompt %q meanwhile': '%s hat inzwischen Version %d des Prompts %q gespeichert'
the entity has changed since it was read: die Entität wurde inzwischen geändert

# Models
'the key of the model %s was refused: correct it, and try again%s': 'der Schlüssel des Modells %s wurde abgelehnt: Korrigieren Sie ihn, und versuchen Sie es erneut%s'
'the quota of the model %s is used up: raise it, and try again%s': 'das Kontingent des Modells %s ist verbraucht: Erhöhen Sie es, und versuchen Sie es erneut%s'
'the vendor does not serve the model %s: name another, and try again%s': 'der Anbieter kennt das Modell %s nicht: Nennen Sie ein anderes, und versuchen Sie es erneut%s'
the model %s keeps failing (%s), and is tried again shortly%s: das Modell %s schlägt wiederholt fehl (%s) und wird in Kürze erneut versucht%s
'%d of %d attempts failed': '%d von %d Aufrufen sind fehlgeschlagen'
'%d of %d attempts took longer than %s': '%d von %d Aufrufen dauerten länger als %s'
'%d of %d calls ended degraded or parked': '%d von %d Anfragen hat nur ein Ersatz beantwortet, oder sie warten noch'
only a fallback has read the changed pages: nur ein Ersatzmodell hat die geänderten Seiten gelesen

# Websites
unknown host: diesen Servernamen gibt es nicht
no connection to the site: keine Verbindung zur Website
the site did not answer in time: die Website hat nicht rechtzeitig geantwortet
the site's certificate is not valid: das Zertifikat der Website ist ungültig
the host's name could not be looked up: der Servername ließ sich nicht auflösen
the request broke off: die Verbindung ist abgebrochen
'%w (this was for robots.txt, which is asked before any page)': '%w (beim Abruf der robots.txt, die vor jeder Seite gelesen wird)'
HTTP 404 Not Found: die Seite gibt es nicht (HTTP 404)
HTTP 403 Forbidden: die Website verweigert den Abruf (HTTP 403)
HTTP 410 Gone: die Seite gibt es nicht mehr (HTTP 410)
HTTP 429 Too Many Requests: die Website nimmt gerade keine weiteren Abrufe an (HTTP 429)
HTTP 5%d %s: die Website ist gestört (HTTP 5%d); versuchen Sie es später erneut
robots.txt disallows it: die robots.txt der Website verbietet den Abruf
a wall stands in place of the page: statt der Seite erscheint eine Sperre
only scripts (JavaScript) can fill this page: nur Skripte (JavaScript) können diese Seite füllen
the page has no text: die Seite hat keinen Text
the selector matches nothing: der Selektor trifft nichts
it redirects to another site, %s: sie leitet auf eine andere Website um, %s
'%s is not a public address': '%s ist keine öffentliche Adresse'
private, loopback and link-local addresses are refused: private und lokale Adressen werden nicht abgerufen
the page %s no longer holds what it did: die Seite %s enthält nicht mehr, was sie enthielt
the run would remove %d of %d published values: der Lauf würde %d von %d veröffentlichten Werten entfernen
a person should confirm that: das sollte jemand bestätigen
