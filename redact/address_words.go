package redact

import (
	"strings"
	"sync"

	"github.com/contentd/contentd/redact/internal/names"
)

// streetRole is the set of parts that a word can play in an address.
type streetRole uint16

const (
	afterName    streetRole = 1 << iota // 12 Main Street
	alsoAWord                           // 12 Main Park: needs capitals, and more
	beforeName                          // 12 rue Foch, Calle Mayor 12
	beforeNumber                        // Berliner Straße 12
	unit                                // Apt 12
	unitAlone                           // an address even with no street
	building                            // Rosewood House
	postBox
	direction
	linking // the "de" in Rue de Rivoli
	notInStreet
	usState
)

var streetWords = []struct {
	role streetRole
	list string
}{
	{afterName, `street st avenue ave road rd boulevard blvd lane ln drive dr parkway pkwy highway hwy terrace crescent marg nagar chowk alleyway`},
	{afterName | alsoAWord, `alley annex arcade avenues bay beach bend bluff branch bridge brook burg bypass camp canyon cape causeway center centre chase cir circle circuit
		circus cliff close club common corner course court cove creek crest crossing crossroad ct curve dale dam divide end esplanade estate expressway extension
		fall ferry field flat ford forest forge fork fort freeway garden gate gateway glen green grove harbor harbour haven height hill hollow inlet island isle
		junction key knoll lake land landing light loaf lock lodge loop mall manor meadow mews mill mission motorway mount mountain neck orchard oval overpass parade park
		pass passage path pike pine pl place plain plaza point port prairie promenade quay radial ramp ranch rapid rest ridge rise river route row run shoal shore
		skyway spring spur sq square station str stravenue stream summit ter throughway trace track trafficway trail trl tunnel turnpike underpass union vale valley
		viaduct view village ville vista walk wall way well wharf wynd colony broadway
		approach byway concourse glade nook outlook retreat ridgeway thoroughfare ganj layout`},
	{beforeName, `rue avenue boulevard bd allee impasse chemin quai calle avenida avda av paseo carrera cra carretera camino jiron jr pasaje calzada rambla carrer
		travesia glorieta callejon rua travessa praca alameda estrada rodovia viale piazza piazzale corso vicolo strada ul ulica aleja plac osiedle jalan jl
		circuito viaducto periferico prolongacion andador privada cerrada bulevar pasadizo urbanizacion viela ladeira beco vereda quadra
		contrada lungomare montee ruelle sentier ул улица проспект пр`},
	{beforeName | alsoAWord, `via place route cours plaza ronda largo c r am an im auf zum cl cr dg tv pl al diagonal transversal eje cuesta canada vial
		borgo canale rang sitio vila condominio conjunto`},
	{beforeNumber, `kapu straße strasse str weg platz allee gasse ring damm ufer chaussee straat laan plein gracht gatan gata vagen vag vej gade vei veien katu tie
		utca ut utja u ter korut krt rkp caddesi cad sokak sok sokagi bulvari bulvarı ulice namesti cesta ulica iela gatve poik tee mnt`},
	{unit | unitAlone, `apt apartment suite`},
	{unit, `ste unit flat floor fl room rm building bldg lot level block piso depto dpto departamento oficina int apto apartamento bloco andar sala casa
		interior edif edificio puerta planta appartamento interno piano scala appartement appt bat batiment etage wohnung кв`},
	{building, `house cottage court lodge mansions tower towers building apartments residency`},
	{postBox, `box postbox pobox postfach postbus postboks apartado casilla bp psc postal postale`},
	{direction, `n s e w ne nw se sw north south east west northeast northwest southeast southwest`},
	{linking, `de del la las los el du des le les d l da do dos das di della dei delle degli der den dem van von y of upon on bis ter`},
	{notInStreet, `a an the and or in on to for of at by from with is are was down up per hour hours minute minutes min mile miles km day days year years way gb tb
		block blocks hard test usb ssd wheel lane flash disk google thumb`},
	{usState, `al ak az ar ca co ct de dc fl ga hi id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj nm ny nc nd oh ok or pa pr ri sc sd tn tx ut vt va wa wv wi wy aa ae ap`},
}

// streetEndings end the one-word street names of northern Europe.
var streetEndings = strings.Fields(`straße strasse str weg platz allee gasse damm ufer ring steig pfad straat laan plein gracht kade dijk singel dreef steeg baan boulevard
	gatan vagen grand torget stigen vej gade vænget stræde veien vegen gata gaten katu tie kuja polku braut vegur stræti ova ska cka`)

// streetAbbreviations make "Main Street" and "Main St." one address.
var streetAbbreviations = map[string]string{
	"street": "st", "avenue": "ave", "road": "rd", "boulevard": "blvd", "lane": "ln", "drive": "dr", "court": "ct", "place": "pl", "parkway": "pkwy",
	"highway": "hwy", "square": "sq", "apartment": "apt", "suite": "ste", "north": "n", "south": "s", "east": "e", "west": "w", "avenida": "av",
}

var streetRoles = sync.OnceValue(func() *wordTable[streetRole] {
	roles := new(wordTable[streetRole])
	for _, row := range streetWords {
		for word := range strings.FieldsSeq(row.list) {
			*roles.entry(names.Hash([]byte(word))) |= row.role
			if row.role == afterName|alsoAWord && len(word) > 3 {
				*roles.entry(names.Hash([]byte(word + "s"))) |= row.role
			}
		}
	}
	return roles
})

func roleOf(word []byte) streetRole {
	if len(word) == 0 || len(word) > 16 {
		return 0
	}
	return streetRoles().get(names.Hash(word))
}

// isCompoundStreet reports whether a word is a whole street name, as Hauptstraße is.
func isCompoundStreet(word []byte) bool {
	if len(word) < 6 {
		return false
	}
	var buf [96]byte
	folded := names.Fold(buf[:0], word)
	for _, ending := range streetEndings {
		if stem := len(folded) - len(ending); stem >= 2 && (stem > 2 || len(ending) > 4) && folded[len(folded)-1] == ending[len(ending)-1] && string(folded[stem:]) == ending {
			w := names.Lookup(word)
			return len(ending) >= 6 || startsUpper(word) && w.Get(names.Frequency) == 0 && w.Get(names.Given) == 0 && w.Get(names.Surname) == 0 && !strings.HasSuffix(string(folded), "string") && classesOf(word[2:])&cUpper == 0
		}
	}
	return false
}

// appendAddress appends the canonical spelling of one line of an address.
func appendAddress(dst, line []byte) []byte {
	r := reader{line}
	for i := 0; i < len(line); i++ {
		end := r.skip(i, cAlnum|cHigh)
		start := len(dst)
		dst = names.Fold(dst, line[i:end])
		if end-i > 3 && !isDigit(line[i]) {
			if short, ok := streetAbbreviations[string(dst[start:])]; ok {
				dst = append(dst[:start], short...)
			}
		}
		i = end
	}
	return dst
}
