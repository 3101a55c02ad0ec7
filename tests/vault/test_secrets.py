"""Fake credentials are put together here, so that this file holds none."""

import base64
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vault.secrets import mask, scan
from vault.secrets.table import KINDS
from vault.secrets.vendors import NAMES

ROOT = Path(__file__).parents[2]
R = "q7Zp2LmX9vRt4KwB8nYc3HdJ6sFg1TaE5uVo0iNb" * 3
HEX = "9f3a61c07be24d58" * 3
DASHES = "-" * 5
BEGIN, END = (f"{DASHES}{word} RSA PRIVATE KEY{DASHES}" for word in ("BEGIN", "END"))

# kind, the text before the credential, the credential, the text after it
SECRETS = [
    ("private-key", "", f"{BEGIN}\n{R[:64]}\n{R[:64]}\nAb==\n{END}", ""),
    ("private-key", '"', f"{BEGIN}\\n{R[:64]}\\n{END}", '\\n"'),
    ("private-key", "", f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{R[:64]}", "\r\nand so on"),
    ("private-key", "1\t", f"{BEGIN}\n     2\t{R[:64]}\n     3\t{END}", ""),
    ("anthropic-key", "ANTHROPIC_API_KEY=", "sk-ant-api03-" + R[:90], ""),
    ("openai-key", "", "sk-proj-" + R[:60], "."),
    ("openai-key", "키는", "sk-" + R[:48], "입니다"),
    ("github-token", "line\\n", "ghp_" + R[:36], ""),
    ("github-token", "", "ghp_" + "a" * 36, ""),
    ("github-token", "", "ghp_" + R[:9] + "\u200b" + R[9:36], ""),
    ("github-token", "https://", "github_pat_" + R[:22] + "_" + R[:59], "@github.com"),
    ("github-token", "a\\_b ", "ghp\\_" + R[:36], ""),
    ("anthropic-key", "", "sk\\-ant\\-api03\\-" + R[:9] + "\\_" + R[9:90], ""),
    ("gitlab-token", "`", "glpat-" + R[:20], "`"),
    ("google-key", "?key=", "AIza" + R[:35], "&q=1"),
    ("aws-key-id", "", "AKIA" + R[:16].upper(), ""),
    ("slack-token", "", "xoxb-" + "1234567890-" * 2 + R[:24], ""),
    ("webhook", "https://hooks.slack.com/services/", "T0123ABCD/B0123ABCD/" + R[:24], ""),
    ("vercel-token", "", "vercel_" + R[:24], ""),
    ("npm-token", "", "npm_" + R[:36], ""),
    ("pypi-token", "", "pypi-AgE" + R[:70], ""),
    ("stripe-key", "", "sk_live_" + R[:24], ""),
    ("supabase-key", "", "sbp_" + HEX[:40], ""),
    ("hugging-face-token", "", "hf_" + R[:34], ""),
    ("sendgrid-key", "", f"SG.{R[:22]}.{R[:43]}", ""),
    ("age-key", "", "AGE-SECRET-KEY-1" + R[:58].upper(), ""),
    ("vendor-key", "Use ", "gsk_" + R[:52], "."),
    ("jwt", "Bearer ", f"eyJ{R[:20]}.eyJ{R[:40]}.{R[:43]}", ""),
    ("service-account-key-id", '"private_key_id": "', HEX[:40], '",'),
    ("azure-key", "AccountName=a;AccountKey=", R[:86] + "==", ";EndpointSuffix=x"),
    ("bearer-token", "Authorization: Bearer ", R[:32], "."),
    ("basic-login", "Basic ", base64.b64encode(b"ann:tr0ub4dor").decode(), ""),
    ("authorization", 'Digest username="ann", response="', HEX[:32], '"'),
    ("authorization", "Authorization: Token ", HEX[:40], ""),
    ("url-password", "postgres://ann:", "tr0ub@dor", "@db.internal/app"),
    ("password", "**Password:** ", "Summer" + "2024!", ""),
    ("password", "?user=ann&password=", "hunter" + "22", "&next=1"),
    ("password", "DB_PASSWORD=", "correcthorse", ""),
    ("password", '{"password": "', "correct-horse-battery", '"}'),
    ("secret-value", "aws_secret_access_key = ", R[:20] + "/" + R[:19], ""),
    ("secret-value", 'config["api_key"] = "', HEX[:32], '"'),
    ("secret-value", "client_secret: ", R[:24], ", and more"),
    ("secret-value", "| **API key** | `", HEX[:32], "` |"),
    ("secret-value", "| Password    | ", R[:6] + "!" + R[6:12], " | the router |"),
    ("url-password", "curl -s -u ann:", "tr0ub4dor", " https://example.com"),
]
HARMLESS = [
    "[[whisk-and-bowl-comparison-for-small-kitchens]] and [[tokenizer-notes]]",
    "[[sk-learn-pipelines-for-tabular-data-2024]] [[sk-proj-notes-from-the-2024-review]]",
    "Basic understanding of Digest authentication and Bearer authentication-schemes",
    "ghp_" + "x" * 36,
    "sk-ant-api03-your-key-goes-here-please",
    "OPENAI_API_KEY=sk-...",
    "password: required. Password: ******** password = getpass.getpass()",
    "password=${DB_PASSWORD} DB_PASSWORD=$DB_PASSWORD password: <your-password>",
    "password: changeme123 and PASSWORD=password",
    'token = os.environ["GITHUB_TOKEN"]; secret: ${{ secrets.DEPLOY_KEY_2 }}',
    "token: bert-base-uncased-v2, max_token = settings.limit_v2",
    "api_key: YOUR_API_KEY_HERE; secret: /run/secrets/db_2024; token: 2026-01-05T10:00",
    "postgres://user:password@localhost/db http://localhost:3000?mail=ann@example.com",
    "ssh://git@example.com:22/repo and https://example.com:8080/@ann",
    f"A key starts with {BEGIN} and ends with {END}.",
    f"{BEGIN}\n...\n{END}",
    "Password: 請在這裡輸入你的密碼123",
    "| User | Password | Last-changed-2024 |",
    "| Token | bert-base-uncased-v2 | Secret | AES-256-GCM |",
    'curl -u ann:$PASSWORD host; curl -u "ann:password" host; curl -u ann host:8080/v2',
    "PWD=/home/ann/code2",
    f"sha256={HEX} commit {HEX[:40]}",
]


@pytest.mark.parametrize(("kind", "before", "value", "after"), SECRETS, ids=[s[0] for s in SECRETS])
def test_a_credential_is_found_and_only_it_is_masked(kind, before, value, after):
    text = f"First line.\n{before}{value}{after}\nLast line.\n"
    assert [(found.kind, found.line) for found in scan(text)] == [(kind, 2)]
    assert mask(text) == f"First line.\n{before}REDACTED({kind}){after}\nLast line.\n"


def test_every_kind_has_an_example():
    assert {kind.name for kind in KINDS} | set(NAMES) <= {row[0] for row in SECRETS}


@pytest.mark.parametrize("text", HARMLESS)
def test_prose_code_and_placeholders_pass(text):
    assert scan(text) == []


def test_a_fingerprint_allows_one_value_wherever_it_is():
    first, second = "ghp_" + R[:36], "ghp_" + R[1:37]
    allowed = [scan(first)[0].fingerprint]
    assert mask(f"a\n{first} {second}", allowed) == f"a\n{first} REDACTED(github-token)"


PIECES = [part for row in SECRETS for part in row[1:]] + [" ", "\n", "=", "token", "\u200d"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_masked_text_scans_clean(text):
    assert scan(mask(text)) == []


def test_the_code_that_every_wiki_carries_scans_clean():
    layers = ["schema", "vault", "checks", "actions", "hooks", "loregate"]
    files = [p for name in layers for p in (ROOT / name).rglob("*") if p.is_file()]
    texts = {p: p.read_text(errors="replace") for p in files if p.suffix != ".pyc"}
    assert len(texts) > 5
    assert {str(path): found for path, text in texts.items() if (found := scan(text))} == {}


def test_clean_text_compiles_no_pattern():
    code = (
        "import re; from vault.secrets import mask; re.purge();"
        "mask('How hot is the kiln?'); print(len(re._cache))"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout == "0\n"
