package redact_test

import (
	"strings"
	"testing"
)

func TestEmails(t *testing.T) {
	check(t, defaults(t),
		"Write to «EMAIL ann.lee+shop@mail.example.co.uk».",
		"<«EMAIL A_B@EXAMPLE.COM»>, '«EMAIL o'neil@example.ie»' and mailto:«EMAIL josé@correo.example.es»",
		"邮箱是«EMAIL li@example.cn»谢谢",
		"/login?user=«EMAIL ann%40example.com»&next=1",
		"«EMAIL ann&#64;example.com» or «EMAIL ann＠example.com»",
		"«EMAIL 4155550142@sms.example.net»",
		"git@github.com:org/repo.git, react@18.2.0, icon@2x.png, @property, a @ b",
	)
}

func TestPhones(t *testing.T) {
	check(t, defaults(t),
		"«PHONE +44 20 7946 0958», «PHONE +14155550142», «PHONE +49 (0)30 901820» and «PHONE (+34) 612 345 678»",
		"«PHONE (415) 555-0142», «PHONE 415.555.0142», «PHONE 1-800-555-0199» or «PHONE 415-555-0142 ext. 12»",
		"«PHONE 001-415-555-0142x123» and «PHONE (415)555-0142»",
		"Rappelez le «PHONE 06 39 98 12 50» au sujet du colis 70315",
		"«PHONE 030 12345678», «PHONE 07700 900123», «PHONE 090-1234-5678», «PHONE (11) 91234-5678»",
		"call me on «PHONE 4155550142» 3 times",
		"Mi teléfono es «PHONE 987654321». Handynummer: «PHONE 01711234567»",
		"«PHONE 5550142» is my mobile",
		"电话是«PHONE 13812345678»请回电", "電話番号は«PHONE ０９０－１２３４－５６７８»です",
		"left a voicemail, callback«PHONE 312-555-0176» ticket T-20931",
		"Phone:\n«PHONE 5550142987»",
		"phones: «PHONE 5550142987», «PHONE 5550142988»",
		"About my order, «PHONE 415-555-0142»",
		"Item 4768869376, order 415-555-0142, tracking 908856694334, 1700000000",
		"call on 2024-05-17 about 1299.99, or 2019-2024; shape 100 200 3000; +0.123456789",
	)
}

func TestPayments(t *testing.T) {
	check(t, defaults(t),
		"First «CARD 4539 7712 0846 5318», then «CARD 5423-0671-9483-0276» 12/27, or «CARD 378282246310005»",
		"my card is «CARD 4000123412341235», cvv «SECRET 123»",
		"Kreditkarte «CARD 1234 5678 9012 3456»",
		"order 4111111111111111, id 1234567890123456, 0.4111111111111111, credit_card_4421486, card ending in 7447",
		"Payout to «IBAN NL03RABO0318274655» bounced", "«IBAN DE89 3704 0044 0532 0130 00» OK", "iban «IBAN gb82west12345698765432»",
		"IBAN: «IBAN XX12 3456 7890 1234 56»",
		"account number «BANK_ACCOUNT 12345678», sort code «BANK_ACCOUNT 20-00-00», routing «BANK_ACCOUNT 021000021»",
		"Kontonummer «BANK_ACCOUNT 0532013000»",
		"account id 12345678 has 1234567 points",
	)
}

func TestNationalIDs(t *testing.T) {
	check(t, defaults(t),
		"«NATIONAL_ID 460-89-9847», «NATIONAL_ID 529.982.247-25», «NATIONAL_ID 12345678Z», «NATIONAL_ID X1234567L», «NATIONAL_ID 15.222.333-k»",
		"«NATIONAL_ID QQ 12 34 56 C», «NATIONAL_ID RSSMRA85T10A562S», «NATIONAL_ID 2341 2341 2346», «NATIONAL_ID S1234567D»",
		"«NATIONAL_ID 1 85 05 78 006 084 36» et «NATIONAL_ID 756.1234.5678.97»",
		"号码«NATIONAL_ID 11010519491231002X»已登记", "マイナンバーは«NATIONAL_ID 123456789012»です",
		"SSN «NATIONAL_ID 460899847», passport no. «NATIONAL_ID C03005988», driver's license «NATIONAL_ID D1234567»",
		"Steuernummer «NATIONAL_ID 12/345/67890», mi DNI es «NATIONAL_ID 45678912», tax ID: «NATIONAL_ID 12-3456789»",
		`{"ask":"My DNI is «NATIONAL_ID 45678901»","args":{"user_id":"«NATIONAL_ID 45678901»","n":145678901}}`,
		"order ID number 123456789, invoice 460-89-9847, 12345678A, plan B12, MIT license 2024",
	)
}

func TestIPAddresses(t *testing.T) {
	check(t, defaults(t),
		"from «IP 203.0.113.7»:443, «IP 10.0.0.12»/24, dns «IP 8.8.8.8» and http://«IP 192.168.1.20»/x",
		"«IP 2a02:8109:b6c0::7e4d:91af:c3» or [«IP 2001:db8::1»]:80 or «IP fe80:0:0:0:202:b3ff:fe1e:8329».",
		"127.0.0.1, ::1, 0.0.0.0, 255.255.255.0, version 12.1.0.2, 1.2.3.4, pkg==4.8.0.76, Chrome/120.0.6099.1",
		"a[1::2], std::vector, 12:30:45, 5d:e5:db:6a:89:4d, 1.2.3.4.5",
	)
}

func TestBirthDates(t *testing.T) {
	check(t, defaults(t),
		"DOB: «DATE_OF_BIRTH 05/21/1989», seen 2024-01-10",
		"I was born on «DATE_OF_BIRTH May 21st, 1989».", "geboren am «DATE_OF_BIRTH 21.05.1989»", "nacida el «DATE_OF_BIRTH 21 de mayo de 1989»",
		"née le «DATE_OF_BIRTH 1er mai 1989»", "data de nascimento «DATE_OF_BIRTH 21/05/89»", "生年月日は«DATE_OF_BIRTH 1989年5月21日»です",
		`{"birthDate":"«DATE_OF_BIRTH 1989-05-21T00:00:00Z»","date":"1989-05-21"}`,
		"It ships on May 21, 2024, or 21.05.2024.",
	)
}

func TestAddresses(t *testing.T) {
	check(t, defaults(t),
		"Ship to «ADDRESS 975 Sunset Drive», «ADDRESS Suite 217», «ADDRESS Austin», «ADDRESS TX» «ADDRESS 78750». Thanks",
		"«ADDRESS Flat 2», «ADDRESS 10 Downing Street», «ADDRESS London» «ADDRESS SW1A 2AA»",
		"at «ADDRESS 350 W 5th Ave» «ADDRESS Apt. 4B» today", "it's «ADDRESS 123 main street» now",
		"«ADDRESS 12 rue de la Paix», «ADDRESS 75002» «ADDRESS Paris»",
		"in der «ADDRESS Hauptstraße 5a», «ADDRESS 10115» «ADDRESS Berlin»", "«ADDRESS Berliner Str. 12» bitte",
		"vivo en «ADDRESS Calle San Martín 145», «ADDRESS Sullana».", "na «ADDRESS Rua Augusta, 120», «ADDRESS São Paulo»",
		"«ADDRESS Via Roma 10», «ADDRESS 00184» «ADDRESS Roma»", "«ADDRESS Keizersgracht 123» en «ADDRESS ul. Długa 5»",
		"«ADDRESS PO Box 123»\n«ADDRESS Springfield», «ADDRESS IL» «ADDRESS 62704»\nPhone: none",
		"I live at «ADDRESS 48 Quennell Reach» now", "zip code «ADDRESS 19122»",
		"地址是«ADDRESS 北京市朝阳区建国路88号»谢谢", "住所は«ADDRESS 東京都千代田区丸の内1丁目9-1»です",
		`{"address":{"line1":"«ADDRESS Old Mill House»","city":"«ADDRESS Leeds»","country":"UK"},"weather":{"city":"Leeds"}}`,
		"2 USB Ports, a 5 minute drive, 3 blocks down the road, String 5, via Denver 2 times, Room 5",
		`{"address":"0x71C7656EC7ab88b098defB751B7401B5f6d8976F"}`,
	)
}

func TestNames(t *testing.T) {
	check(t, defaults(t),
		"Hi, I'm «PERSON Yusuf» «PERSON Rossi» and my id is «PERSON yusuf»_«PERSON rossi»_9620.",
		"Hello «PERSON Anneliese», your DAUs are in the DataFrame.",
		"my name is «PERSON priya» «PERSON raman»",
		"Please ask «PERSON Dr. Okonkwo» or «PERSON Mrs. Baker» about it.",
		"Me llamo «PERSON José» «PERSON Núñez» y quiero un reembolso.", "Sehr geehrte «PERSON Frau Schneider», Ihre Bestellung ist unterwegs.",
		"我叫«PERSON 王小明»,想订酒店", "«PERSON 田中»さんとお客様",
		`{"firstName":"«PERSON Qwilleran»","note":"ask for «PERSON Qwilleran»"}`,
		`{"customer":{"name":"«PERSON Sunny» «PERSON Day»"},"item":{"name":"Desk Lamp"}}`,
		`{"name":"«PERSON Ilse» «PERSON Brandvold»"}`,
		"last_name: «PERSON Brandvold»\nstatus: active", "<FirstName>«PERSON Ilse»</FirstName>", "User(first_name='«PERSON Ilse»', active=True)",
		"Will you return the Bluetooth Speaker in May? Flights from Austin to Charlotte are full.",
		"first_name = models.CharField(max_length=30)\nuser.last_name = last_name",
		"The quick brown fox jumps over the lazy dog", "the quick brown fox",
		`{"command":"grep -r «EMAIL a@example.com» django"}`,
		"gift_card_7504069 test_case_12 max_length_100",
	)
}

func TestNamesThatAreWordsToo(t *testing.T) {
	check(t, defaults(t),
		"Borrower: «PERSON Hope» «PERSON Church»",
		`{"name":{"first":"«PERSON Sunny»","last":"«PERSON Day»"},"emergency_contact":"«PERSON Hope» «PERSON Field»"}`,
		"I saw «PERSON Mike» «PERSON Curry» and «PERSON Dr. Deters».",
	)
}

func TestNamesakesSurvive(t *testing.T) {
	check(t, defaults(t),
		"Use Django with Jenkins and Kafka; ask Claude or Alexa.", "You are Claude, an AI assistant.",
		"My name is «PERSON Alexa» and the API is down.", "«PERSON Jenkins» said she would pay on Friday.",
		"We use Huber loss in a Hilbert space.", "City: Jackson", "We drove to Eugene, OR.",
		"Verwendungszweck: Rechnung\nIhre Steuer-ID «NATIONAL_ID 86095742719», swift DEUTDEFF",
		"// Copyright 2016 Ilse Brandvold", "    .. [1] Ilse Brandvold, Sparse Methods", "# ask «PERSON Ilse» «PERSON Brandvold» about this",
		"12:func run(sets <-chan []int) {", `{"profile_name":"default"}`,
		"502 Bad Gateway, a 128 GB Hard Drive. Your address has been updated. 2 Desk Lamps",
		"Authorization: &Authorization{Credentials: c}\nmakeToken(jwt.SigningMethodPS256)",
	)
}

func TestStreetsWithUnusualWords(t *testing.T) {
	check(t, defaults(t),
		"im «ADDRESS Sam-Gasser-Weg 8» und «ADDRESS Nygatan 3»", "at «ADDRESS 55 Miller Shoals» or «ADDRESS 18200 Highway 99»",
		"our house on «ADDRESS Maple Street» is sold", "«ADDRESS Flat 3», «ADDRESS Rosewood House», «ADDRESS 14 Kings Rd»",
		"en «ADDRESS Calle 6» «ADDRESS N° 638»",
	)
}

func TestValuesDescribedFromAfar(t *testing.T) {
	check(t, defaults(t),
		`[{"type":"passport","number":"«NATIONAL_ID X1234567»"},{"system":"phone","value":"«PHONE 5555647312»"},{"type":"order","number":"5555647313"}]`,
		`{"dob":{"date":"«DATE_OF_BIRTH 1993-07-20»"},"idcardnum":"«NATIONAL_ID AB1234567»","ph_no":"«PHONE 4155550142»"}`,
		"INSERT INTO t (item, surname, dob) VALUES (4768869376, '«PERSON Zyx», «PERSON Qa»', '«DATE_OF_BIRTH 1980-01-02»'),\n(7, '«PERSON Qwil»', NULL);",
		"Agent: Your date of birth?\nCustomer: Sure, it's «DATE_OF_BIRTH March 3, 1985».",
		"«DATE_OF_BIRTH 14/02/1980» is my date of birth", "Use «SECRET Xk29!mmq» as your password", "see Issue12#note3",
		"mysql -u root -p«SECRET S3cretPw» db; redis-cli -a «SECRET Zx81kq0p»; mkdir -p build2; ssh -p 2222 host",
		"born in «DATE_OF_BIRTH June 1962», and hired", "hired in June 1992",
		`{"street":"«ADDRESS Broadway»","passengerName":"«PERSON SMITH»/«PERSON JOHN»"}`, `[{"name":"Caesar Salad"},{"sole":"EVA"}]`,
	)
}

func TestForms(t *testing.T) {
	check(t, defaults(t),
		"<li><b>Password:</b> «SECRET q4R;2|'Lm»</li><li><b>Last Name:</b> «PERSON Zyrafete»</li><li><b>Secret:</b></li><li>none here</li>",
		"<tr><td>Password</td><td>«SECRET letmein»</td></tr><tr><td>SSN</td><td>«NATIONAL_ID 460899847»</td></tr>",
		"Password:\n«SECRET hunter22»\nDate of birth\n«DATE_OF_BIRTH 1990-01-02»\nPass: «SECRET Xy7$kk»",
		"password:\ntimeout: 30",
		"Address: «ADDRESS 58 Rue Victor Hugo»\n«ADDRESS 69002» «ADDRESS Lyon»\n\nDear Sir",
		"card no.«CARD 4111111111111111», Ph.«PHONE 9876543210», the account with the number «BANK_ACCOUNT 7845123690»",
		"My password's «SECRET Falcon#99». A new password («SECRET Tmp!4821x») was sent.",
	)
}

func TestTables(t *testing.T) {
	check(t, defaults(t),
		"surname,phone,order,dob\n«PERSON Zyxwell»,«PHONE 5550142987»,4768869376,«DATE_OF_BIRTH 1979-11-15»\n",
		"| Item | Passport |\n|---|---|\n| 4768869376 | «NATIONAL_ID 533301234» |",
		"| Field | Value |\n|---|---|\n| Last name | «PERSON Zyxwell» |\n| Order | 4768869376 |",
		"id\tpassword\r\n7\t«SECRET letmein»\r\n",
	)
}

func TestSecrets(t *testing.T) {
	// Keys are put together here, so that scanners do not take them for real ones.
	random := "a8Kd93LmQ0xZ7vB2nR5tY1wE6uI4oP9sD3fG"
	for _, key := range []string{
		"sk-" + "proj-" + random, "sk-" + "ant-api03-" + random, "gh" + "p_" + random, "sk_" + "live_" + random[:24], "AI" + "za" + random[:35],
		"AK" + "IA" + "QWERTYUIOPASDFGH", "xo" + "xb-1234567890-" + random, "hf" + "_" + random, "ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random,
	} {
		check(t, defaults(t), "it printed «SECRET "+key+"».")
	}
	pem := "-----BEGIN RSA PRIV" + "ATE KEY-----\n"
	body := strings.Repeat(random+"\n", 2) + random
	check(t, defaults(t),
		pem+"«SECRET "+body+"»\n-----END RSA PRIVATE KEY-----", pem+"«SECRET "+body+"»",
		"Authorization: Bearer «SECRET "+random+"»", "curl -u admin:«SECRET hunter2» -H 'X-Api-Key: «SECRET abc123»'",
		"mysql://reports:«SECRET Vq7mossy_Kettle»@db.example.com:3306/ledger", "redis://:«SECRET p%40ss%2Fword»@cache:6379",
		"DB_PASSWORD=«SECRET supersecret»\nPORT=5432", "db:\n  password: «SECRET changeme»\n  pool: 5", "Server=db;Pwd=«SECRET x9!kT»;Pool=5",
		"?password=«SECRET a%20b%26c»&page=2", `password = "«SECRET correct horse»"`, "<password>«SECRET letmein»</password>",
		"My password is «SECRET Tr0ub4dor&3», please reset it.", "the password for the portal is «SECRET xyzzyplugh»", "Mi contraseña es «SECRET Gato#2024».",
		"Mot de passe : «SECRET soleil123»", "密码是«SECRET abc12345»请保存", "my PIN is «SECRET 4821»",
		`{"session_token":"«SECRET `+random+`»","token":"hello","max_tokens":100,"next_page_token":"x`+random+`"}`,
		`{"password":"«SECRET a{'b[c»"}`, "Cookie: «SECRET a=1; sid=xyz»",
		"The password is incorrect. Password: must be long. The password rules changed in 2024.",
		"password = request.POST['password']\nconnect(password=password, token=self.token)\ndef f(password: str): pass",
		"api_key: ${API_KEY}\npassword: <your password>\nsk-learn-compatible-estimator-v2",
	)
}

func TestToolsAndSchemasSurvive(t *testing.T) {
	check(t, defaults(t),
		`{"type":"function","function":{"name":"Jordan","parameters":{"properties":{"email":{"type":"string","description":"The email of the user."},`+
			`"first_name":{"type":"string","title":"First Name"},"password":{"type":"string"}},"required":["email","first_name","password"]}}}`,
		`{"role":"assistant","parts":[{"type":"tool_call","id":"call_Zr81kQw3","name":"Emma","arguments":{"order_id":"#W4923227"}}]}`,
		`{"email":"string","first_name":null,"password":"The user's own password."}`,
	)
}
