"""Every everyday way to write a credential down. The values are made up, and put in here."""

import random
import string

import pytest

from vault.secrets import mask, scan

BASE62 = string.ascii_letters + string.digits
BASE64URL = BASE62 + "-_"
HEX = "0123456789abcdef"


def drawn(length, alphabet=BASE62, seed=0):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


# NAME and VALUE are filled in, and ⏎ is a line end.
FORMS = lines(r"""
NAME: VALUE
NAME: “VALUE”
NAME: ‘VALUE’.
NAME : « VALUE »
NAME: „VALUE“
NAME：VALUE
NAME: `VALUE`
NAME: **VALUE**
NAME: ==VALUE==
NAME: _VALUE_
NAME: <code>VALUE</code>
**NAME**: VALUE
**NAME:** `VALUE`
__NAME:__ VALUE
*NAME*: VALUE
<b>NAME:</b> VALUE
`NAME`: `VALUE`
**NAME** VALUE
NAME:: VALUE
[NAME:: VALUE] and (user:: ann)
**NAME**:: VALUE
- [ ] NAME: VALUE
> 1. NAME - VALUE
- NAME — VALUE
- NAME → VALUE
- NAME⏎  - VALUE
NAME⏎: VALUE
NAME:⏎⏎```⏎VALUE⏎```
## NAME⏎⏎VALUE⏎
NAME (admin): VALUE
NAME for the router: VALUE
The NAME is VALUE.
The NAME for the router is `VALUE`.
| NAME | VALUE |
|NAME|VALUE|
| **NAME** | `VALUE` | the router |
| Field | Dev | Live |⏎|---|---|---|⏎| NAME | none | VALUE |
| Site | User | NAME |⏎|---|:-:|---|⏎| a | ann | none |⏎| b | bo | VALUE |
| Site | **NAME** | Note |⏎| --- | --- | --- |⏎| [[a\|b]] | `VALUE` | old |
Site | NAME⏎--- | ---⏎a | VALUE
> | NAME | Site |⏎> |---|---|⏎> | VALUE | a |
site,user,NAME⏎"a, b",ann,VALUE⏎
site;NAME;note⏎a;VALUE;old
<tr><th>NAME</th><td>VALUE</td></tr>
tool --NAME VALUE --verbose
tool --db-NAME='VALUE'
tool -NAME "VALUE"
export APP_NAME=VALUE
APP_NAME_PROD="VALUE"
APP_NAME ?= VALUE
ENV APP_NAME VALUE
set -gx APP_NAME VALUE
$env:APP_NAME = 'VALUE'
{"NAME":"VALUE"}
"{\"NAME\": \"VALUE\"}"
NAME: |⏎  VALUE
NAME:⏎  VALUE
- name: APP_NAME⏎  value: VALUE
{"name": "NAME", "value": "VALUE"}
[db]⏎NAME      = VALUE ; old
NAME = '''VALUE'''
NAME: str = "VALUE"
define('APP_NAME', 'VALUE');
client.set_NAME("VALUE")
<NAME>VALUE</NAME>
<NAME><![CDATA[VALUE]]></NAME>
<NAME encrypted="no">VALUE</NAME>
<name>db.NAME</name><value>VALUE</value>
tool --NAME \⏎  VALUE
<add key="NAME" value="VALUE"/>
<key>NAME</key>⏎<string>VALUE</string>
https://example.com/a?user=ann&NAME=VALUE&next=1
Server=db;NAME=VALUE;Timeout=3
curl -H "X-NAME: VALUE" example.com
""")
PASSWORDS = ["Tr0ub" + "4dor&3", "Summer" + "2024!", drawn(16)]
NAMED = [(name, value) for name in ("password", "Passphrase", "PWD") for value in PASSWORDS] + [
    ("api_key", drawn(32, HEX)),
    ("Token", drawn(40)),
    ("SECRET", drawn(24)),
]
PASSWORD_FORMS = lines("""
machine example.com login ann password VALUE
machine example.com⏎  login ann⏎  password VALUE
mysql -u root -pVALUE shop
sshpass -p 'VALUE' ssh nas
docker login -u ann -p VALUE
redis-cli -a VALUE
requirepass VALUE
CREATE USER ann IDENTIFIED BY 'VALUE';
user: ann, pass: VALUE
user: ann pass: VALUE
DB_PASS=VALUE
passwords: ["VALUE"]
| Site | Password / PIN |⏎|---|---|⏎| a | VALUE |
dbPass = "VALUE"
Wi-Fi pw: VALUE
Passwort: VALUE
密码: VALUE
İİİ password: VALUE
""")
# The shapes of vendors' keys, none of which the code knows by name.
KEYS = {
    "letters": lambda seed: "gsk_" + drawn(52, string.ascii_letters, seed),
    "dash": lambda seed: "xai-" + drawn(80, BASE62, seed),
    "digit": lambda seed: "r8_" + drawn(37, BASE62, seed),
    "two words": lambda seed: "acme_live_" + drawn(24, BASE62, seed),
    "base64url": lambda seed: "nvapi-" + drawn(64, BASE64URL, seed),
    "two parts": lambda seed: f"re_{drawn(8, BASE62, seed)}_{drawn(24, BASE62, seed)}",
    "dots": lambda seed: "dp.pt." + drawn(43, BASE62, seed),
    "hex": lambda seed: "dop_v1_" + drawn(64, HEX, seed),
    "short hex": lambda seed: "fc-" + drawn(32, HEX, seed),
    "glued": lambda seed: "dapi" + drawn(32, HEX, seed),
    "upper": lambda seed: f"PMAK-{drawn(24, HEX, seed)}-{drawn(34, HEX, seed)}",
    "number": lambda seed: "7204815563:AA" + drawn(33, BASE64URL, seed),
    "id": lambda seed: ".".join(drawn(length, BASE62, seed) for length in (26, 6, 38)),
}
IN_ADDRESSES = [
    ("https://chat.example.com/bot", KEYS["number"](0), "/sendMessage"),
    ("https://api.example.com/v1/", KEYS["letters"](0), "/status"),
    ("https://api.example.com/v1?k=", KEYS["hex"](0), "&q=1"),
    ("https://chat.example.com/hooks/", drawn(26, "abcdefgh12345"), ""),
    ("https://hook.eu1.example.com/", drawn(32), ""),
    ("https://discord.com/api/webhooks/", "123456789012345678/" + drawn(68, BASE64URL), ""),
    ("https://maker.example.com/trigger/door/with/key/", drawn(22), ""),
    ("https://", drawn(40, HEX), "@git.example.com/a.git"),
    ("Cookie: theme=dark; sessionid=", drawn(32), "; a=b"),
    ("GROQ_KEY=", drawn(32, HEX), ""),
    ("Weather key: ", drawn(32, HEX), ""),
    ('password: "', "correct horse " + "battery staple", '"'),
    ("password: ", "correct-horse-" + "battery-staple", ""),
    ("password: “", "correct" + "horse", "”"),
    ("password: ", "8472" + "1936", ""),
    ("password: ", "P@ss" + "wort", ""),
    ("machine nas\nlogin ann\npassword ", "correct" + "horse", ""),
    ("password:: ", "correcthorse" + "battery", ""),
    ("tool --password=", "correct" + "horse", ""),
    ('password: "', "ab'cD3" + "fgh9", '"'),
    ("| Password | `", "correct horse " + "battery staple", "` |"),
    ("https://chat.example.com/v2/hook/", "3f2a1b4c-9d8e-4f7a-" + "b6c5-1a2b3c4d5e6f", ""),
]
NOTES = lines("""
Password: 1Password
**Password:** “1Password”, or `1Password/Work`
password:: [[1Password]]
Password: KeePassXC; password: Argon2id; password: AES-256-GCM; password: 16-character minimum
Password: "in the safe at home" and password: "ask Ann for it"
Password: see 1Password. The password is base64-encoded, and the password was rotated 2024-03-01.
Password manager: Dashlane2024 and password policy: NIST800-63B
second_pass=v2.1.0 first_pass=x264fast boarding pass: BA2490X bypass: route66a compass=north360
Password: rotated-2024; password: process.env.DB_PASSWORD2; password: "autogenerated"
pass: 12/15, password: v2.1.0
| Site | Password |⏎|---|---|⏎| a | 1Password |⏎| b | in the safe |⏎| c | 2024-03-01 |
| Site | Password changed |⏎|---|---|⏎| a | March2024 |
| Option | Type |⏎|---|---|⏎| password | string |⏎| token | Optional[str] |
| Key | Action |⏎|---|---|⏎| Ctrl+Shift+F12 | Open |
Use --password to give it, or --password-file secrets2.txt, or --password "$DB_PASSWORD".
- password⏎- dict2items
password:⏎  minLength8: true
PASSWORD=⏎PORT2=8080a
password: !secret wifi_password
{"password": "Enter your password", "confirm_password": "Repeat it once more"}
Reset the password in Windows11 settings. Key: ISO-8859-1. Token: ERC20-compatible.
mysql -u root -p shop2024 and docker run -p 8080:80 mongo -p 27017:27017
test_HTTPServerHandlesUTF8RequestsCorrectly TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
npm_config_registry npm_package_devDependencies_eslint hf_hub_download_with_retries2
""")
# A number stands for that many hex digits, A for random base62, and B for base64url.
PUBLIC = lines("""
commit {40}, commit-{40}, app-{40}, main_{40}, release_{40}
v1.2-3-g{40}, nginx@sha256:{64}, md5_{32}
https://github.com/pre-commit/pre-commit-hooks/commit/{40} https://github.com/a/webhook/blob/{40}/a
session_{uuid} run-{uuid} key: {uuid} https://example.com/a/{uuid}
"integrity": "sha512-{B}{B}==" sha256={B} --hash=sha256:{64} h1:{B}= SHA256:{B}
https://docs.google.com/document/d/1{B}/edit https://drive.google.com/open?id=1{B}
https://www.youtube.com/playlist?list=PL-{B} https://youtube.com/channel/UC_{A}
https://www.notion.so/ann/plan-{32} [[plan-{32}]] ![](img_{32}.png) main.{32}.js pic_{32}.png
bc1q{32} 1{A} 0x{40} npub1{64} age1{64} did:key:z6Mk{A}
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{A} ann@nas
public key: {B} and PUBLIC_KEY={64} and cache_key={32} and GPG key: {40} and pk_live_{A}
msg_01{A} toolu_01{A} chatcmpl-{A} req_{32}
""")


def assert_masked(before, value, after):
    masked = mask(f"{before}{value}{after}")
    assert masked.startswith(before[:-2]) and "REDACTED(" in masked, masked
    assert value[:6] not in masked and value[-6:] not in masked, masked


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_named_credential_in_any_form(form, line_end):
    for name, value in NAMED:
        before, after = form.replace("NAME", name).replace("\n", line_end).split("VALUE")
        assert_masked(before, value, after)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", ["1Password", "${DB_PASSWORD}", "required", "SHA-256"])
def test_a_remark_passes_in_any_form(form, value):
    assert scan(form.replace("NAME", "password").replace("VALUE", value)) == []


@pytest.mark.parametrize("form", PASSWORD_FORMS)
def test_a_password_by_its_other_names(form):
    before, after = form.split("VALUE")
    for value in PASSWORDS:
        assert_masked(before, value, after)


@pytest.mark.parametrize("shape", KEYS)
def test_a_key_of_any_vendor(shape):
    """Now and then a random tail spells words, so one in a hundred may pass."""
    masked = [mask(f"Use {KEYS[shape](seed)}.") for seed in range(200)]
    assert masked.count("Use REDACTED(vendor-key).") >= 198


@pytest.mark.parametrize(("before", "value", "after"), IN_ADDRESSES, ids=lambda part: part[:4])
def test_other_places_and_values(before, value, after):
    assert_masked(before, value, after)


@pytest.mark.parametrize("text", NOTES)
def test_notes_about_passwords_pass(text):
    assert mask(text) == text


@pytest.mark.parametrize("form", PUBLIC)
def test_hashes_ids_and_public_keys_pass(form):
    for seed in range(200):
        parts = {str(length): drawn(length, HEX, seed) for length in (32, 40, 64)}
        parts["uuid"] = "-".join(drawn(length, HEX, seed) for length in (8, 4, 4, 4, 12))
        parts |= {"A": drawn(33, BASE62, seed), "B": drawn(43, BASE64URL, seed)}
        text = form
        for name, part in parts.items():
            text = text.replace(f"{{{name}}}", part)
        assert mask(text) == text
