"""`fronda parse`. Most runs go through the running server, which spares loading a model for each."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from tests.support import treebank
from tests.support.checks import assert_sentence, command
from tests.ud.test_conllu import SAMPLE

GOLD = treebank.make(400, seed=5)
LINES = "".join(sentence.text + "\n" for sentence in GOLD)


@pytest.fixture
def run(server, tmp_path):
    def run(*arguments, data=b"", where=("--url", server.url), status=0):
        result = subprocess.run(
            [command("fronda"), "parse", *where, *arguments], input=data, capture_output=True, cwd=tmp_path
        )
        assert result.returncode == status, result.stderr
        has_summary = not status and result.stderr.startswith(b"sentences by language: ")
        assert result.stderr.count(b"\n") == status + has_summary
        run.summary = result.stderr.decode()
        return (result.stdout.decode(), result.stderr.decode()) if status else result.stdout.decode()

    return run


def test_files_come_out_in_order_with_unique_ids_here_and_through_a_server(run, tmp_path, pointer):
    (tmp_path / "a.txt").write_text(LINES)
    (tmp_path / "b.conllu").write_text(SAMPLE)
    output = run("a.txt", "b.conllu", "-", data=b"La nave apre.")
    assert output == run(
        "a.txt", "b.conllu", "-", data=b"La nave apre.", where=["--model", pointer, "--dtype", "float32"]
    )
    *sentences, kept, last = Sentence.from_conllu(output)
    assert [sentence.arcs for sentence in sentences] == [sentence.arcs for sentence in GOLD]
    assert (kept.verbatim.rows, kept.words[0].misc) == (
        next(Sentence.from_conllu(SAMPLE)).verbatim.rows,
        "Odd|A=1|A=2",
    )
    assert len({sentence.verbatim.comments[-2] for sentence in [*sentences, last]}) == len(GOLD) + 1


def test_json_is_one_document_with_offsets_into_the_file(run):
    document = json.loads(run("--format", "json", data=LINES.encode()))
    assert (document["model"], document["lang"], len(document["sentences"])) == ("pointer", "it", len(GOLD))
    for sentence in document["sentences"]:
        assert_sentence(sentence, LINES)
    assert json.loads(run("--format", "json"))["sentences"] == []


@pytest.mark.parametrize(
    ("kind", "text"), [("text", LINES[:300]), ("lines", LINES[:300]), ("conllu", SAMPLE * 2)]
)
def test_a_file_from_windows_gives_the_same(run, kind, text):
    text = "\n" + text + "\n\n" if kind == "text" else text  # Its CoNLL-U records the blank lines.
    saved = (text if kind == "text" else "\n" + text + "\n\n").replace("\n", "\r\n").encode("utf-8-sig")
    assert run("--input", kind, data=saved) == run("--input", kind, data=text.encode())


ROWS = conllu.write(GOLD[:150])
LONG_ROWS = Sentence.from_words(["a"] * 401).to_conllu()


@pytest.mark.parametrize(
    ("kind", "good", "bad", "message"),
    [
        ("lines", LINES, b"casa " * 500, "line 401: the sentence has more than 400 words"),
        ("lines", LINES, "città".encode("latin-1"), "line 401: it is not UTF-8"),
        ("text", LINES, "città".encode("latin-1"), "line 401: it is not UTF-8"),
        ("conllu", ROWS, b"x", f"line {len(ROWS.splitlines()) + 1}: expected 10 columns"),
        (
            "conllu",
            ROWS,
            LONG_ROWS.encode(),
            f"line {len(ROWS.splitlines()) + 3}: the sentence has more than 400",
        ),
        ("conllu", ROWS, b"# text = \xe0", "it is not UTF-8"),
    ],
    ids=["long line", "Latin-1 line", "Latin-1 text", "bad row", "long sentence", "Latin-1 row"],
)
def test_everything_before_a_fault_is_written_and_the_error_names_its_line(run, kind, good, bad, message):
    output, error = run("--input", kind, data=good.encode() + bad + b"\n" + good.encode(), status=1)
    assert output.count("# sent_id") == (150 if kind == "conllu" else 400)
    assert error.startswith("error: standard input, line ")
    assert message in error


def test_json_is_closed_after_a_fault(run):
    output, _ = run("--input", "lines", "--format", "json", data=(LINES + "casa " * 500).encode(), status=1)
    assert len(json.loads(output)["sentences"]) == 400


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_refused_with_or_without_its_mark(run, encoding):
    output, error = run(data=LINES.encode(encoding), status=1)
    assert (output, "UTF-16" in error) == ("", True)
    assert run(data=b"La nave\0 apre.").count("# sent_id") == 1


def test_conllu_is_known_by_its_content_or_its_name(run, tmp_path):
    bare = "".join(line for line in SAMPLE.splitlines(True) if not line.startswith("#"))
    for text in ("\n" + SAMPLE, bare):
        assert run(data=text.encode("utf-8-sig")) == run("--input", "conllu", data=text.encode())
    (tmp_path / "a.conll").write_text("1 La _ _ _ _ _ _ _ _\n")
    assert "expected 10 columns" in run("a.conll", status=1)[1]
    assert "# text = La nave apre." in run("--lang", "it", data=b"# Titolo\n\n1\tCapitolo\n\nLa nave apre.")


@pytest.mark.parametrize(
    "option", [["--n-best", "3"], ["--n-best", "2", "--format", "bracket"], ["--device", "cpu"]]
)
def test_an_option_that_would_have_no_effect_is_refused(run, option):
    assert option[0] in run(*option, data=b"La nave apre.", status=1)[1]


@pytest.mark.parametrize(
    ("kind", "sentence"),
    [("lines", "La nave apre.\n"), ("text", "La nave apre.\n\n"), ("conllu", GOLD[0].to_conllu())],
)
def test_a_sentence_on_a_slow_pipe_is_answered_before_the_next_comes(server, kind, sentence):
    arguments = [command("fronda"), "parse", "--url", server.url, "--input", kind, "--format", "bracket"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for _ in range(14):  # past the words that settle the language
            process.stdin.write(sentence.encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline().startswith(b"[root")
        german = Sentence.from_words(["Der", "Zug", "fährt", "morgen", "früh", "nach", "Berlin"])
        output, _ = process.communicate((german.to_conllu() if kind == "conllu" else german.text).encode())
    assert (process.returncode, b"[Berlin]" in output) == (0, True)


def test_it_streams_and_is_quiet_under_head(server):
    pipe = f"yes 'La nave apre.' | {command('fronda')} parse --url {server.url} --input lines | head -1"
    result = subprocess.run(pipe, shell=True, capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.stderr) == ("# newdoc id = -\n", "")


def test_a_terminal_gets_a_progress_bar(server, tmp_path):
    (tmp_path / "a.txt").write_text(LINES)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    arguments = [command("fronda"), "parse", "--url", server.url, tmp_path / "a.txt"]
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"100%" in os.read(screen, 1 << 16)


def test_a_busy_server_is_asked_again(run, server):
    statuses = []

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            statuses.append(429 if len(statuses) < 2 else 200)
            self.send_response_only(statuses[-1])
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(
                server.client.post("/parse", content=body).content if statuses[-1] == 200 else b"{}"
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Busy) as busy:
        threading.Thread(target=busy.serve_forever, daemon=True).start()
        output = run(
            "--format", "bracket", data=b"La nave apre.", where=["--url", f"127.0.0.1:{busy.server_port}"]
        )
        busy.shutdown()
    assert (statuses, output) == ([429, 429, 200], "[root[nsubj[det[La]][nave]][apre][punct[.]]]\n")


def test_line_breaks_and_a_file_of_strings_to_keep_whole_are_passed_on(run, tmp_path):
    (tmp_path / "names.txt").write_bytes("La Spezia \r\n\r\nnave.\r\n".encode("utf-8-sig"))
    options = ["--line-breaks", "end", "--keep-whole", "names.txt", "--lang", "it"]
    found = Sentence.from_conllu(run(*options, data=b"La nave. Vede La Spezia e\nla casa."))
    assert [s.forms for s in found] == [["La", "nave.", "Vede", "La Spezia", "e"], ["la", "casa", "."]]


def test_json_lines_go_in_and_come_out_and_a_fault_names_its_line(run):
    lines = '"La nave apre."\r\n\r\n{"id": "b\\n# x", "text": "La gatta vede.", "lang": "it"}\r\n'
    first, second = map(
        json.loads, run("--input", "jsonl", "--format", "jsonl", data=lines.encode("utf-8-sig")).splitlines()
    )
    assert (first["id"], second["id"], second["sentences"][0]["text"]) == (None, "b\n# x", "La gatta vede.")
    for fault, message in (
        ("{oops", "line 4: each line must be"),
        ('{"txt": "a"}', "line 4: text: Field required"),
    ):
        output, error = run("--input", "jsonl", data=(lines + fault).encode(), status=1)
        assert (output.count("# newdoc"), "# newdoc id = b # x\n" in output, message in error) == (
            2,
            True,
            True,
        )


def test_a_foreign_preface_is_counted_and_a_foreign_file_is_refused(run):
    preface = "This book is for the use of anyone, at no cost and with almost no restrictions.\n\n" * 70
    answer = json.loads(run("--format", "jsonl", data=(preface + LINES).encode()))
    assert (answer["id"], answer["lang"]) == ("-", "it")
    assert run.summary == "sentences by language: it 470; 70 foreign (en 70)\n"
    output, error = run(data=preface.encode(), status=1)
    assert (output, "seems to be in the language 'en'" in error) == ("", True)


def test_help_needs_no_torch():
    code = "import sys, fronda.cli, fronda_trainer.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert "parse" in subprocess.check_output([command("fronda"), "--help"], text=True)
