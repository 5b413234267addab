package match

import (
	"strings"
	"sync"
)

// class says what part a word plays in the name of an organisation.
type class uint16

const (
	known    class = 1 << iota // a common word, which is no proper name
	kind                       // a kind of institution
	academic                   // a university or the like
	unit                       // also the name of a part of an institution
	modifier                   // tells institutions of one place apart
	filler                     // a legal form or the like, which may be left out
	place
)

// The lexicon. Each entry starts with the word that stands for the others. A
// final * matches any ending. No entry names an organisation.
var wordLists = []struct {
	class class
	list  string
}{
	{known | kind | academic, `university universit* universid* univerz* univerist* uni univ uniwersytet* üniversite* daigaku daxue egyetem yliopisto sveučilište університет университет
		hochschule hochsch hs fachhochschule fh haw uas hogeschool; polytechnic politecnic* polytechni* politehnic* politeknik politechnik*`},
	{known | kind | unit, `institute institut instituto istituto instytut institutul instituut inst enstitüsü; college colegio collège coll kolleg
		school schule escuela escola école scuola sch szkoła sekolah; center centre zentrum centro centrum ctr cent
		faculty fakultät facultad faculdade faculté facoltà fac fak fakultas; laboratory laboratories laborat* lab labs labor; clinic klinik clinica clinique poliklinik`},
	{known | unit, `department dept dep depart* dipartimento abteilung abt fachbereich fachgebiet; division div; chair lehrstuhl professur; section sektion
		unit unidad unité; group gruppe arbeitsgruppe grupo; program programme programa; professor prof; office; committee; seminar; service servicio`},
	{known | kind, `hospital klinikum kliniken krankenhaus hôpital ospedale hosp spital hospitals; academy akademie academia académie accademia akademia akademi acad
		foundation stiftung fondation fundación fundação fondazione; society gesellschaft sociedad société sociedade; association verband verein asociación associação
		library bibliothek biblioteca bibliothèque; museum museo musée museu; ministry ministerium ministerio ministère; archive archiv; campus branch
		press verlag; council; agency agentur; seminary; conservatory konservatorium conservatorio conservatoire; observatory observatorium; network netzwerk; alumni; union; park`},
	{known | modifier, `technical technische techn tech technol technology technologie technologies technological tecnolog* técnica técnico technique technik ligong teknik teknologi techniczny
		medical medizin medizinische medicine med medic medicina médecine médica médicas medyczny; education päd pädagogische pädagogik pedagog* educación educação educational educ
		state staatliche staat estadual estatal estado negeri état; national nacional nationale nazionale natl nat nasional narodowy; federal bundes fédérale bund
		international internacional internationale int; catholic katholische católica catholique cattolica katolik kath; protestant evangelische evangelical evangélica ev
		free freie libre libera vrije; open fern abierta aberta; private privat privada; normal shifan; agricultural agriculture agric agr landwirtschaft agraria agrícola
		north northern nord norte; south southern süd sur sul sud; east eastern ost oriental orientale; west western occidental occidentale; central
		northeast northeastern; northwest northwestern; southeast southeastern; southwest southwestern; new neu neue nueva nova; city städtische stadt municipal; metropolitan metropolitana
		art arts kunst künste artes; music musik música musique; theology theologische theologie theological theol; military militar; police polizei pol; veterinary tierärztliche
		autonomous autónoma autònoma; islamic islam; christian kristen; women joshi womens frauen; community; junior; dual duale; sport sports; church kirchliche kirche; first; second; third`},
	{known, `science sciences sci wissenschaft wissenschaften ciencia ciencias ciências scienze ilmu scientific; applied angewandte aplicadas appliquées appl
		research forschung recherche investigación investigação pesquisa ricerca res; engineering eng engn ingeniería engenharia ingenieur ingénierie
		economics economic economy wirtschaft econ economía ökonomie; business; management; administration verwaltung verw administración; law recht derecho droit
		health gesundheit salud saúde santé healthcare; social soziale sozial sociales; design gestaltung; media medien; film; theatre theater; dance tanz; fine bildende bellas
		physics physik física phys physikalische physical; chemistry chemie química chem chemical chemische; biology biologie biología biol biological biologische
		mathematics mathematik math mathematical matemática; informatics informatik informática; computer comput computing; information inf; communication kommunikation commun communications
		german deutsche deutsch allemande; european europäische europa europe europea; french französische franco; american americana; indian; chinese; royal; public öffentliche; general allgemeine
		history geschichte historia historical; philosophy philosophie philosophische; psychology psychologie; physiology physiologie physiologische; anatomy anatomie anatomische
		immunology immunologie; pathology pathologie; pharmacy pharmazie farmacia pharmaceutical; nursing pflege; surgery chirurgie; neurology neurologie; psychiatry psychiatrie; oncology onkologie
		environment environmental umwelt; energy energie; materials material materialien; nature natur natural; climate klima; marine meer; ocean; earth; food; water wasser; forestry forst; mining
		architecture architektur arquitectura; culture kultur cultural; political politik politische politics; studies studien estudios estudos études study; development entwicklung desarrollo
		advanced; higher superior supérieure superiore tinggi; graduate; theoretical theoretische; experimental experimentelle; clinical klinische; molecular molekulare; electrical electr elektrotechnik
		electronics elektronik electronic; mechanical mech maschinenbau; industrial industry industrie; civil; systems system systeme; digital digitale; data daten; artificial künstliche; intelligence intelligenz
		innovation; security sicherheit; quality qualität; work arbeit labour; teacher teachers; training; humanities; language languages sprachen; finance finanzen; cancer krebs; heart herz
		disease diseases erkrankungen; children kinder; life; human; regional; global; key; cell; plant; animal; urban; comparative vergleichende; institution einrichtung anstalt
		saint st sankt san santa ss; doctor dr doktor; memorial; government govt; defence defense; maritime; aviation; petroleum; transport verkehr; commerce comercio handel; tourism
		optics optik optical; astronomy astronomie; ecology ökologie ecological; genetics genetik; biochemistry biochemie; biotechnology biotechnologie; microbiology mikrobiologie; sociology soziologie
		geography geographie; geology geologie; archaeology archäologie; epidemiology epidemiologie; statistics statistik statistical statistische; nutrition ernährung; therapy therapie
		production produktion; manufacturing fertigung; construction bau bauwesen; automation automatisierung; logistics logistik; analysis analyse; processing verarbeitung; measurement mess
		protection schutz conservation; prevention prävention; cooperation zusammenarbeit; future zukunft; sustainable nachhaltige sustainability nachhaltigkeit; peace frieden; youth jugend
		family familie; religion religious; literature literatur; space raum raumfahrt; brain hirn; infection infektion; accident unfall; consumer verbraucher; rural ländliche; practice praxis
		performing darstellende; professional; vocational berufliche; planning planung; rehabilitation; integrated integrierte; intelligent intelligente; personalized personalisierte; structural struktur`},
	{known | filler, `gmbh ggmbh mbh ag kg eg inc ltd llc co corp plc gemeinnützige; named after имени im; anerkannte; studi; land landes`},
}

var stopWords = set(`of the and for at in on to a an der die das des dem den und für zu zur zum am im an von vom mit bei de del della dell degli delle di da do dos das du la le les los las el
	l d e y et en em à al i w v na voor van och og dan din ve para per from s`)

// phrases are replaced before anything else; their words are concepts.
var phrases = [][]string{
	{"hochschule", "university", "applied", "science"},
	{"hochschule", "hochschule", "applied", "science"},
	{"hochschule", "university", "hochschule"},
	{"hospital", "medical", "center"},
}

// shortForms are the common abbreviations that stand for several words.
var shortForms = map[string][]string{
	"tu": {"technical", "university"}, "th": {"technical", "hochschule"}, "ph": {"education", "hochschule"}, "ub": {"university", "library"},
}

// heads are the words that end German compounds.
var (
	heads = strings.Fields("fachhochschule hochschule universitat institut zentrum klinikum kliniken klinik krankenhaus bibliothek stiftung akademie schule museum gesellschaft forschung wissenschaften wissenschaft medizin technologie technik campus ministerium geschichte physik chemie biologie schutz systeme verband")
)

type lexicon struct {
	concepts map[string]string // by folded word
	stems    map[string]string // by its stem
	starts   [][2]string       // beginning and concept
	classes  map[string]class
	byLength map[int][]string // the longer words, for finding typos
}

var words = sync.OnceValue(func() *lexicon {
	l := &lexicon{concepts: map[string]string{}, stems: map[string]string{}, classes: map[string]class{}, byLength: map[int][]string{}}
	add := func(c class, list string) {
		for _, line := range strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == '\n' }) {
			forms := strings.Fields(fold(line))
			concept := strings.Fields(line)[0]
			if c == place {
				concept = stem(forms[0])
			}
			l.classes[concept] = c
			for _, form := range forms {
				if start, ok := strings.CutSuffix(form, "*"); ok {
					l.starts = append(l.starts, [2]string{start, concept})
					continue
				}
				l.concepts[form] = concept
				if len(form) >= 5 {
					l.stems[stem(form)] = concept
				}
				if len(form) >= 8 && c != place {
					l.byLength[len(form)] = append(l.byLength[len(form)], form)
				}
			}
		}
	}
	add(place, exonyms)
	add(place, strings.Join(strings.Fields(regions), ";"))
	for _, w := range wordLists {
		add(w.class, w.list)
	}
	l.byLength[11] = append(l.byLength[11], "universitat")
	l.byLength[10] = append(l.byLength[10], "university")
	l.concepts["universitat"] = "university"
	for name := range countries() {
		if _, ok := l.classes[stem(name)]; !ok && len(name) > 3 {
			l.classes[stem(name)] = place
		}
	}
	return l
})

func classOf(concept string) class { return words().classes[concept] }

// conceptOf returns the word that stands for a folded word, or "" if the lexicon lacks it.
func conceptOf(w string) string {
	l := words()
	if concept, ok := l.concepts[w]; ok {
		return concept
	}
	if concept, ok := l.stems[stem(w)]; ok && len(w) >= 5 {
		return concept
	}
	for _, s := range l.starts {
		if strings.HasPrefix(w, s[0]) && len(w) <= len(s[0])+7 {
			return s[1]
		}
	}
	return ""
}

// misspelled returns the concept of the common word that is one letter from w, or "".
func misspelled(w string) string {
	l := words()
	for n := len(w) - 1; n <= len(w)+1; n++ {
		for _, form := range l.byLength[n] {
			if oneEdit(w, form) {
				return l.concepts[form]
			}
		}
	}
	return ""
}

// split returns the parts of a German compound, or the word alone.
func split(w string) []string {
	if len(w) < 9 || words().concepts[w] != "" || words().stems[stem(w)] != "" {
		return []string{w}
	}
	for _, head := range heads {
		for _, end := range [...]string{"", "s", "n"} {
			if at := len(w) - len(head) - len(end); at >= 3 && w[at:at+len(head)] == head && w[at+len(head):] == end {
				return append(split(w[:at]), head)
			}
		}
	}
	if rest, ok := strings.CutPrefix(w, "universitats"); ok && len(rest) >= 4 {
		return append([]string{"universitat"}, split(rest)...)
	}
	return []string{w}
}
