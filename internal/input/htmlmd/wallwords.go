package htmlmd

import "regexp"

// wallWords holds, in German and English, what walls say, and the names that they share
// with real pages: a heating firm has a page "Wartungsarbeiten" too.
var wallWords = []struct {
	wall       Wall
	says, name pattern
}{
	{WallBotCheck, anywhere(`
		(?:verif*|confirm*|prove|check*|sure) … you(?: are|'re) (?:not )?(?:a )?(?:real )?(?:human|person|robot|bot)
		are you (?:a )?(?:human|robot|bot) \?
		(?:i am|i'm) not a robot
		(?:checking|verifying) (?:if |that )?(?:your|the) (?:browser|site connection|connection)
		security of your connection
		(?:complete|solve|pass) … (?:captcha|security check|challenge|puzzle) … (?:continue|access|proceed)
		(?:complete|solve) (?:the|this) captcha
		(?:enter|type) the (?:characters|letters|code) … (?:image|picture|below)
		(?:unusual|suspicious|automated) (?:traffic|activity|requests|access|queries) … (?:your|detected)
		detected (?:unusual|suspicious|automated) (?:traffic|activity|requests|access)
		(?:you|your request|your ip|your access|this request|requested url) … (?:blocked|rejected|banned|rate limited)
		access to this PAGE … (?:denied|blocked)
		you (?:don't|do not) have permission to (?:access|view)
		think you (?:were|are) a bot
		press (?:and )?hold
		access denied … firewall
		(?:sent|made|making|received) too many requests
		(?:enable|turn on) (?:javascript|js) and (?:cookies to continue|disable any ad ?blocker)
		PAGE … not available in your (?:country|region)
		zu viele (?:anfragen|zugriffe) … (?:gesendet|gestellt|ihrer|ihnen)
		vous (?:êtes (?:un )?humain|n'êtes pas un robot)|no eres un robot|non sei un robot|geen robot bent
		(?:sie|du|ich) (?:wirklich )?(?:ein mensch|kein roboter|kein bot|keine maschine) (?:sind|bist|bin)
		(?:sind sie|bist du) (?:ein mensch|ein roboter) \?
		ich bin kein roboter
		(?:browser|verbindung) wird … (?:über|ge)prüft
		(?:über)?prüfen … (?:ihren browser|ihre verbindung|ihrer verbindung)
		lösen sie … (?:captcha|sicherheitsabfrage|rechenaufgabe)
		geben sie die (?:zeichen|buchstaben) … ein
		(?:ungewöhnlich|verdächtig|automatisiert)* (?:viele )?(?:datenverkehr|aktivität*|anfragen|zugriffe)
		(?:ihre anfrage|ihr zugriff|der zugriff|ihre ip) … (?:blockiert|gesperrt|abgelehnt|abgewiesen|verweigert)
		keine berechtigung … PAGE`), alone(`
		just a moment|one moment(?: please)?|one more step|please wait|attention required|pardon our interruption
		(?:security|bot|robot|browser|human) (?:check|checkpoint|verification)|verification required|h?(?:re)?captcha
		(?:access|request) (?:denied|blocked|rejected|forbidden)|forbidden|too many requests|ddos (?:guard|protection)
		(?:nur )?einen (?:moment|augenblick)(?: bitte)?|bitte warten|sicherheits(?:abfrage|check|\S{0,4}prüfung)
		zugriff (?:verweigert|gesperrt|blockiert)|kein zugriff|zu viele anfragen`)},

	{WallLogin, anywhere(`
		(?:log|sign) ?in … to (?:continue|proceed|view|see|access|read)
		(?:must|need to|have to) (?:be )?(?:log|sign)(?:ged|ed)? ?in
		PAGE … (?:password protected|protected by a password|requires (?:a )?(?:login|authentication))
		PAGE … (?:only|restricted|reserved) … (?:logged in|signed in|registered users|members|subscribers)
		session (?:has )?(?:expired|timed out)
		(?:login|log in|sign in|authentication|authorization) required
		(?:log|sign) ?in (?:with|using) (?:your|google|microsoft|apple|sso)
		(?:no|don't have an) account (?:yet )?\?|noch kein (?:konto|benutzerkonto) \?
		PAGE … (?:angemeldeten|registrierten|mitgliedern|abonnenten) (?:\S+ )?vorbehalten
		(?:melden|loggen) sie sich (?:bitte )?erneut (?:an|ein)
		(?:melden|loggen) sie sich … (?:an|ein) um … (?:fortzufahren|sehen|anzuzeigen|lesen|zuzugreifen|aufzurufen)
		(?:melde|logge) dich … (?:an|ein) um … (?:fortzufahren|sehen|lesen|zuzugreifen)
		(?:nicht die|keine|fehlen die) … (?:rechte|berechtigung*) um … PAGE
		(?:nicht berechtigt|not (?:authorized|authorised|allowed)) … PAGE
		this PAGE is private|diese PAGE ist privat
		um … PAGE … (?:müssen sie|melden sie|loggen sie) … (?:anmelden|angemeldet|einloggen|eingeloggt|an|ein)
		müssen … (?:angemeldet|eingeloggt) sein um … (?:PAGE|fortzufahren)
		PAGE … (?:passwortgeschützt|kennwortgeschützt|(?:passwort|kennwort) geschützt)
		PAGE … nur (?:für |nach )?(?:angemeldete*|registrierte*|eingeloggte*|mitglieder*|anmeldung|login)
		sitzung ist abgelaufen`), alone(`
		(?:please |bitte |member |user |customer |kunden |mitglieder )?(?:log ?in|sign ?in|log on|anmelden|einloggen)
		*(?:anmeldung|login)(?: erforderlich)?|(?:log ?in|sign in) to .{1,30}|anmelden bei .{1,30}|single sign on
		(?:interner|geschützter) bereich|mitgliederbereich|intranet|(?:geschützt|protected)(?: .{1,40})?
		(?:restricted|members?|members only|private) (?:area|access|content)|members only|welcome back
		nur für mitglieder|willkommen zurück|(?:zugang|zugriff) (?:beschränkt|eingeschränkt)|access restricted`)},

	{WallParked, anywhere(`
		domain … (?:for sale|parked|has expired|is expired|(?:just|recently) (?:been )?registered)
		domain … available for purchase
		(?:buy|purchase|get|own) this domain
		\S+ (?:com|net|org|de|example) (?:is|may be) for sale
		PAGE is parked
		\S+ (?:com|net|org|de|example) (?:has expired|is parked|ist abgelaufen)
		is parked free|if this is your domain
		(?:account|PAGE) has been suspended
		future home of|be the first to know when we (?:launch|open)
		(?:account|website|site) (?:has )?expired
		(?:website|site|store|shop) is (?:no longer (?:active|available)|coming soon|launching soon|on its way)
		(?:website|webseite|homepage|präsenz|shop) … (?:nicht mehr aktiv|deaktiviert|stillgelegt)
		welcome to nginx
		apache\d? … default page
		default (?:web ?site|web server|server) page
		no PAGE … (?:configured|uploaded|set up|published)
		domain … (?:zum (?:ver)?kauf|zu verkaufen|geparkt|käuflich|abgelaufen|erworben werden)
		diese domain … (?:kaufen|erwerben)
		domain … (?:soeben|gerade|bereits|kunden*|kürzlich) … (?:registriert|reserviert|vergeben|freigeschaltet)
		(?:kaufen|erwerben) sie diese domain
		\S+ (?:com|net|org|de|example) steht zum verkauf
		hier entsteht … PAGE
		noch keine (?:inhalte|PAGE) (?:hinterlegt|hochgeladen|eingerichtet)`), alone(`
		(?:parked|expired|geparkte|neue) domain|domain (?:parking|reserviert|registriert|reserved)|it works
		index of|account suspended|(?:coming|launching|opening) soon
		under construction|im aufbau|baustelle|demnächst`)},

	{WallMaintenance, anywhere(`
		(?:PAGE|we|we're|system) … (?:down|offline|closed|unavailable) … maintenance
		(?:PAGE|we're|we are|system) … (?:under|undergoing|in) (?:\S+ )?(?:maintenance|construction)
		(?:we're|we are) (?:currently |just )?(?:performing|doing|carrying out) … (?:maintenance|updates?|work)
		(?:we're|we are) (?:currently )?(?:updating|upgrading|working on|rebuilding) (?:our|the|this) PAGE
		(?:down|unavailable|offline) (?:for|due to) (?:\S+ )?maintenance
		PAGE … (?:temporarily|currently) (?:unavailable|offline|down|not available)
		(?:we'll|we will|will) be (?:right back|back (?:soon|shortly|online))
		error establishing a database connection
		critical error on this website|fatal error uncaught
		you are (?:now )?in (?:line|the queue|a waiting room)|sie (?:befinden sich|sind) … in der warteschlange
		(?:an|a) (?:unexpected |internal |technical )?error (?:has )?occurred
		ein (?:\S+ )?fehler (?:ist )?aufgetreten|etwas (?:ist )?schief ?(?:gelaufen|gegangen)
		(?:spielen|installieren) (?:wir )?(?:gerade |derzeit )?(?:ein )?updates?
		we(?:'re| are)(?: currently)? (?:updat|upgrad|migrat|improv)ing (?:our|the) (?:systems?|platform|servers)
		(?:online|back|available) again (?:soon|shortly)
		PAGE (?:est |está |è |is )?(?:actuellement )?(?:en maintenance|en mantenimiento|in manutenzione|in onderhoud)
		PAGE … (?:vorübergehend|derzeit|zurzeit|zur zeit|momentan|gerade|aktuell) … (?:nicht erreichbar|offline)
		PAGE … (?:vorübergehend|derzeit|zurzeit|zur zeit|momentan|aktuell) … nicht (?:verfügbar|zur verfügung)
		PAGE (?:wird|werden) … (?:gewartet|überarbeitet|umgebaut)
		PAGE … (?:im wartungsmodus|im aufbau|im umbau|in wartung)
		(?:wegen|aufgrund) … wartung* … (?:nicht (?:erreichbar|verfügbar|zur verfügung)|offline)
		wir führen (?:gerade|derzeit|zurzeit|zur zeit|momentan|aktuell) … wartung*
		wir (?:überarbeiten|aktualisieren|warten|arbeiten) … (?:gerade|derzeit|zurzeit|momentan) … PAGE
		(?:gleich|bald|in kürze) wieder (?:für (?:sie|dich|euch) )?(?:da|online|erreichbar|zurück)
		fehler beim aufbau einer datenbankverbindung`), alone(`
		(?:site |website |scheduled |planned |under )?maintenance(?: mode| in progress)?
		(?:be )?(?:right )?back (?:soon|shortly)
		(?:geplante )?wartung(?:sarbeiten|smodus|sseite)?|offline|(?:service |temporarily )+unavailable
		(?:internal )?server error|bad gateway|gateway time ?out|50[0234]|database error|something went wrong
		(?:technische )?störung|(?:interner )?serverfehler|(?:vorübergehend )?nicht (?:erreichbar|verfügbar)`)},

	{WallNotFound, anywhere(`
		(?:PAGE|file|404) … (?:not|n't|\S+n't|cannot) (?:be )?found
		PAGE … (?:does not|doesn't|no longer) exists?
		PAGE … (?:is no longer available|(?:has been|was|have been) (?:removed|deleted)|has gone missing)
		(?:not|\S+n't|cannot|unable to) (?:seem to )?(?:find|locate) (?:the|this|that|what) … (?:PAGE|looking for)
		no such PAGE
		PAGE … (?:nowhere to be found|(?:seems|appears) to be missing|(?:isn't|is not) (?:here|available))
		(?:this|that) (?:listing|post|profile|entry|link) … (?:no longer (?:available|exists)|been (?:removed|deleted))
		(?:link|url) you followed … broken
		(?:dieser eintrag|dieses profil|diese anzeige) … (?:nicht mehr (?:verfügbar|vorhanden)|gelöscht)
		page (?:introuvable|non trouvée)|página no encontrada|pagina (?:non trovata|niet gevonden)
		nothing was found at this location
		(?:PAGE|datei|adresse|404) … nicht (?:mehr )?(?:gefunden|finden|vorhanden|auffindbar)
		PAGE … (?:existiert|gibt es) (?:\S+ ){0,2}nicht
		PAGE … (?:nicht (?:mehr )?existiert|nicht mehr verfügbar|wurde (?:entfernt|gelöscht))
		unter dieser adresse … (?:nichts|keine)`), alone(`
		404|410|not found|nothing (?:found|here)|(?:nicht|nichts) gefunden|fehlerseite|error page
		(?:page|seite) (?:missing|unknown|unbekannt|fehlt)|unbekannte seite|(?:dead|broken) link`)},
}

var (
	// noWall marks an estate, or an announcement such as "On Saturday the site is down for maintenance".
	noWall = anywhere(`
		domain (?:of|with) \d+
		(?:on|next|this) (?:mon|tues|wednes|thurs|fri|satur|sun)day|will be (?:down|unavailable|offline)
		am (?:\S+ )?(?:montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag|wochenende) … (?:ist|wird|nicht)`)
	// headingFiller is what a wall's heading has around its message.
	headingFiller = regexp.MustCompile(`\b(?:the|this|that|our|we|you|are|is|please|sorry|oops|whoops|error|` +
		`requested|currently|die|diese|der|unsere|wir|sie|sind|ist|von|ihnen|bitte|leider|ups|hoppla|fehler|` +
		`werden|dass|gesuchte|angeforderte|aufgerufene|\d{3})\b`)
	// wallFiller is what walls say besides.
	wallFiller = anywhere(`
		try again|check back|come back|go back|back to|return to|home ?page|patience|inconvenience|apologi*|sorry
		few (?:seconds|minutes|moments)|redirected|javascript|cookies|browser|administrator|webmaster|site owner
		search|typo|mistyped|misspelled|cloudflare|make an offer|related (?:links|searches)|privacy policy
		versuchen sie|später|startseite|zurück|geduld|verständnis|entschuldig*|tut uns leid|sekunden|weitergeleitet
		such(?:e|funktion)|tippfehler|vertippt|schreibweise|veraltet*|outdated|gebot|domain*`)
	// wallLabel is the text of a login form, or the label of a request's number.
	wallLabel = phrases(`^(?:(?:your|ihre?|cloudflare) )?`, `
		(?:ray|request|incident|reference|support|event|error|client) (?:id|code|number|ip)|reference|ip|status
		block (?:id|reason)
		vorgangs*|referenz*|fehler*|error
		user ?(?:name|id)?|password|forgot*|remember me|stay (?:signed|logged) in|e ?mail(?: address| adresse)?$
		benutzer*|nutzer*|kennung|passwort|kennwort|angemeldet bleiben|registrieren|register|sign up`, `(?: |$)`)
)
