package htmlmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	loginForm = `<form><label>Benutzername <input name=u></label><label>Passwort <input type=password></label></form>`
	captcha   = `<div class="g-recaptcha"></div>`
	realText  = `<p>Wir messen den Wasserstand in zwölf Mooren und beraten Gemeinden bei der Wiedervernässung.</p>`
)

// inFrames returns a page, given as "title¶body", bare and within a site's frame.
func inFrames(page string) []string {
	title, body, _ := strings.Cut(page, "¶")
	title = "<title>" + title + "</title>"
	return []string{
		title + body,
		title + `<header>Hochschule Talbach<nav><a href="/">Start</a></nav></header><main>` + body + `</main>` +
			`<footer>Campus 1, 00123 Talbach<p>Telefon: 030 231250</footer>`,
	}
}

func TestWalls(t *testing.T) {
	for want, pages := range map[Wall][]string{
		WallBotCheck: {
			`Attention Required!¶<h1>Sorry, you have been blocked</h1><h2>You are unable to access site.example</h2>
				<p>This website is using a security service to protect itself from online attacks. The action you just
				performed triggered the security solution.<p>Cloudflare Ray ID: 8a1b`,
			`site.example¶<p>Checking your browser before accessing site.example.<p>This process is automatic.`,
			`Robot Check¶<h4>Enter the characters you see below</h4><p>Sorry, we just need to make sure you're not a robot.`,
			`Moorlabor¶<h1>Moorlabor</h1><div class="cf-turnstile"></div><p>Gleich geht es weiter.`,
			`Access Denied¶<h1>Access Denied</h1>You don't have permission to access this server.<p>Reference #18.2d`,
			`Request Rejected¶The requested URL was rejected. Please consult with your administrator.<p>Your support ID is: 12`,
			`Firewall¶<h1>Access Denied - Website Firewall</h1><table><tr><td>Block reason:<td>Bad bot</table>`,
			`Prüfung¶<h1>Sind Sie ein Mensch?</h1><p>Ziehen Sie den Regler nach rechts, bis das Bild passt.`,
			`Hinweis¶<p>Wir haben ungewöhnlichen Datenverkehr aus Ihrem Netzwerk festgestellt.<p>IP-Adresse: 192.0.2.1`,
			`Bitte warten¶<h1>Ihr Browser wird überprüft</h1><p>Sie werden in wenigen Sekunden weitergeleitet.`,
			`Shop¶<h1>Kurze Prüfung</h1><p>Bitte weisen Sie nach, dass Sie ein Mensch sind.</p>` + captcha,
			`429¶<h1>Too Many Requests</h1><p>Please try again later.`,
		},
		WallLogin: {
			`Sign in¶<h1>Welcome back</h1><p>Use your company account.</p>` + loginForm + `<a href=/r>Forgot password?</a>`,
			`Moorlabor¶` + loginForm,
			`Team¶<h1>Geschützt: Team</h1><p>Dieser Inhalt ist passwortgeschützt. Bitte gib das Passwort ein.` + loginForm,
			`Portal¶<h1>Portal</h1><p>You must be logged in to view this page.<p><a href=/sso>Continue with SSO</a>`,
			`Verein¶<p>Dieser Bereich ist nur für angemeldete Mitglieder sichtbar. <a href=/l>Zum Login</a>`,
			`Hinweis¶<h2>Ihre Sitzung ist abgelaufen</h2><p>Bitte melden Sie sich erneut an.`,
			`Intranet¶<h1>Mitarbeiterportal</h1><p>Für den Zugang brauchen Sie ein Konto.</p>` + loginForm,
			`Log In ‹ Moorlabor — WordPress¶<h1>Powered by WordPress</h1>` + loginForm + `<p>Lost your password?`,
		},
		WallParked: {
			`Acme¶<h1>Opening soon</h1><p>Be the first to know when we launch.`,
			`moorlabor.example¶<h1>moorlabor.example</h1><p>This domain may be for sale.<h2>Related searches</h2>
				<ul><li>Peat<li>Garden soil<li>Water meters</ul>`,
			`moorlabor.example steht zum Verkauf¶<h1>Diese Domain kaufen</h1><p>Preis: 1.490 €<p>Sicherer Transfer.`,
			`Neue Domain¶<p>Diese Domain wurde soeben für einen Kunden registriert.<p>Es sind noch keine Inhalte hinterlegt.`,
			`Willkommen¶<h1>Hier entsteht eine neue Internetpräsenz</h1>`,
			`Welcome to nginx!¶<h1>Welcome to nginx!</h1><p>If you see this page, the web server is successfully installed.`,
			`Expired¶<p>This domain name has expired. If you are the owner, renew it with your registrar.`,
			`Account Suspended¶<p>This account has been suspended. Contact your hosting provider for more information.`,
			`Moorlabor¶<h1>Coming soon</h1>`,
		},
		WallMaintenance: {
			`Warteraum¶<h1>Sie befinden sich in der Warteschlange</h1><p>Sie werden automatisch weitergeleitet.`,
			`Acme¶<b>Fatal error</b>: Uncaught PDOException: Connection refused in /var/www/db.php:12`,
			`Maintenance¶<p>Briefly unavailable for scheduled maintenance. Check back in a minute.`,
			`Moorlabor¶<h1>We'll be back soon!</h1><p>Our engineers are moving the racks to a new hall.<p>— The Team`,
			`Wartung¶<h1>Wartungsarbeiten</h1><p>Unsere Website wird gerade überarbeitet.<p>Telefon: 030 231250`,
			`Moorlabor¶<h1>Moorlabor</h1><p>Wegen Wartungsarbeiten ist unser Angebot vorübergehend nicht erreichbar.
				Wir bitten um Ihr Verständnis.`,
			`Shop¶<h1>Wir sind gleich wieder für Sie da</h1><p>Ab 14 Uhr können Sie wieder bestellen.`,
			`503 Service Temporarily Unavailable¶<h1>Service Unavailable</h1><hr>nginx`,
			`Database Error¶<h1>Error establishing a database connection</h1>`,
			`Verein¶<h1>Kurze Pause</h1><p>Wir führen derzeit Wartungsarbeiten durch. Bitte schauen Sie später vorbei.`,
			`Acme¶<h1>Site under maintenance</h1><p>We expect to finish by noon.`,
			`Wartungsmodus¶<h1>Wartungsmodus</h1><p>Bitte versuchen Sie es später noch einmal.`,
		},
		WallNotFound: {
			`Page not found – Moorlabor¶<h1>Oops! That page can’t be found.</h1><p>Maybe try one of the links below?
				<h2>Recent posts</h2><ul><li>Peat in winter<li>New wells</ul>`,
			`Moorlabor¶<h1>404</h1><p>Hier ist nur Moor.<p><a href="/">Zur Startseite</a>`,
			`Moorlabor¶<h1>Hoppla!</h1><p>Die von Ihnen angeforderte Seite konnte leider nicht gefunden werden.`,
			`Moorlabor¶<h1>Moorlabor</h1><h2>Diese Seite gibt es leider nicht mehr</h2><p>Vielleicht hilft das Menü weiter.`,
			`Error¶<p>Sorry, we couldn't find the page you're looking for.`,
			`Fehler 404¶<h1>Verlaufen?</h1><p>Die Seite existiert nicht.`,
			`Acme¶<h1>Hoppla!</h1><p>Da ist etwas schiefgelaufen. Die aufgerufene Seite gibt es leider nicht mehr.`,
			`Acme¶<h1>Lost?</h1><p>The page you requested does not exist or has moved.`,
			`404 Not Found¶<h1>Not Found</h1><p>The requested URL was not found on this server.`,
		},
	} {
		for _, page := range pages {
			for _, src := range inFrames(page) {
				assert.Equal(t, want, convert(t, src, Options{}).Wall, src)
			}
		}
	}
}

func TestPagesThatAreNoWalls(t *testing.T) {
	for _, page := range []string{
		`Team¶<h1>Team</h1><p>Leitung: Ina Moor<h2>Login</h2>` + loginForm,
		`Moorlabor¶` + loginForm + `<h2>Moorlabor</h2>` + realText,
		`Kontakt¶<h1>Kontakt</h1><form><input name=n><textarea></textarea>` + captcha + `</form>`,
		`Kontakt¶<h1>Kontakt</h1><form><input name=n><textarea></textarea><p>Ich bin kein Roboter` + captcha + `</form>`,
		`Newsletter¶<h1>Newsletter</h1><p>Einmal im Monat.<form><input type=email>` + captcha + `</form>`,
		`Anmeldung¶<h1>Anmeldung</h1><p>Bitte melden Sie sich bis zum 3. Mai an.`,
		`Anmeldung¶<h1>Anmeldung</h1><p>Der Kurs kostet 40 Euro.</p>` + loginForm,
		`Wartungsarbeiten – Heizung Roth¶<h1>Wartungsarbeiten</h1><p>Wir warten Gasthermen und Wärmepumpen aller Marken.`,
		`Maintenance¶<h1>Maintenance</h1><p>We service lifts and escalators in the whole county, day and night.`,
		`Moorlabor¶<h1>Moorlabor</h1><p>Am Samstag ist die Website wegen Wartungsarbeiten nicht erreichbar.</p>` + realText,
		`Moorlabor¶<p>Our shop is temporarily unavailable.</p><h1>Moorlabor</h1>` + realText,
		`Moorlabor¶<h1>Moorlabor</h1><p>Unsere Website wird gerade überarbeitet.</p>` + realText + `<p>Leitung: Ina Moor`,
		`Moorlabor¶<h1>Moorlabor</h1>` + realText + `<p>Die englische Seite ist derzeit nicht verfügbar.`,
		`Schwimmbad¶<h1>Schwimmbad</h1><p>Die Sauna ist wegen Wartungsarbeiten geschlossen.`,
		`Seite nicht gefunden: So beheben Sie den Fehler¶<h1>Seite nicht gefunden: So beheben Sie den Fehler</h1>
			<p>Eine Weiterleitung in der Konfiguration hilft meistens.`,
		`What is a captcha?¶<h1>What is a captcha?</h1><p>A captcha is a test that tells people from programs by their
			answers. It asks you to prove that you are human.`,
		`Studio 404¶<h1>Studio 404</h1><p>Tonaufnahmen in Talbach.`,
		`Access Denied¶<h1>Access Denied</h1><p>A novel by Ada Roth.<p>Price: 18 €`,
		`Coming soon¶<h1>Coming soon</h1><ul><li>3 May, pottery for beginners<li>9 May, a choir without notes</ul>`,
		`Domains¶<h1>Domains und Hosting</h1><p>Bei uns können Sie eine Domain kaufen.<p>Preis: 9 € im Jahr`,
		`Haus am Moor¶<h1>Haus am Moor</h1><p>This house is for sale.`,
		`Moorlabor¶<h1>Moorlabor</h1><p>Kurz, aber da.<div hidden>` + loginForm + `</div><aside>` + loginForm + `</aside>`,
	} {
		for _, src := range inFrames(page) {
			assert.Empty(t, convert(t, src, Options{}).Wall, src)
		}
	}
}

func TestEveryPhraseCompiles(t *testing.T) {
	patterns := []pattern{noWall, wallFiller, wallLabel, saysNextPage, saysNext, saysLoadMore}
	for _, w := range wallWords {
		patterns = append(patterns, w.says, w.name)
	}
	for _, p := range patterns {
		assert.LessOrEqual(t, len(p.phrases), 64, "the index has a bit for each")
		for _, phrase := range p.phrases {
			assert.False(t, phrase.whole().MatchString(""), phrase.whole().String())
		}
	}
}
