"""Against a server of the test's own, on loopback."""

import gzip
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import gxai

GMT = b"ONE\tabout\tA\tB\nTWO\tabout\tB\tC\n"
HALLMARK, KIRC = "h.all.v7.5.1.symbols.gmt", "TCGA-KIRC.star_counts.tsv.gz"


@pytest.fixture
def counts(simulation):
    frame = simulation.data.frame
    kinds = np.where(simulation.data.labels == "case", "01A", "11A")
    kinds[-1] = "06A"
    samples = [f"TCGA-AA-{at % 60:04}-{kind}" for at, kind in enumerate(kinds)]
    return frame.set_axis(samples).set_axis([f"ENSG{at:011}.1" for at in range(frame.shape[1])], axis=1)


@pytest.fixture
def served(counts, tmp_path, monkeypatch):
    """Files by name, which a test may change. A pair is a body and the length to announce."""
    table = gzip.compress(np.log2(counts + 1).T.to_csv(sep="\t", index_label="Ensembl_ID").encode())
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("ReactomePathways.gmt", GMT)
    symbols = "id\tgene\n" + "".join(f"{gene}\tGENE{at}\n" for at, gene in enumerate(counts))
    files = {
        HALLMARK: GMT,
        KIRC: table,
        "TCGA-BRCA.star_counts.tsv.gz": table,
        "ReactomePathways.gmt.zip": zipped.getvalue(),
        "gencode.v36.annotation.gtf.gene.probemap": symbols.encode(),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = files.get(self.path[1:], b"")
            body, length = found if isinstance(found, tuple) else (found, len(found))
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("GXAI_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GXAI_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files
        server.shutdown()


def test_a_cohort_is_ready_to_run_with_its_counts_restored(cli, served, counts, tmp_path):
    result = json.loads(cli("fetch", "tcga-kirc", "--json").stdout)
    assert np.array_equal(gxai.read(result["files"]["expression"]).frame, counts[:-1])
    cli("run", *result["arguments"], "--model", "linear", "--out", tmp_path / "run")
    genes = gxai.load(tmp_path / "run").table("genes")
    assert set(genes["class"]) == {"tumour", "normal"} and genes["gene"].str.startswith("GENE").all()
    served.clear()
    assert "TCGA Research Network" in cli("fetch", "tcga-kirc").stdout


@pytest.mark.parametrize("name", ["hallmark", "reactome"])
def test_gene_sets(cli, served, tmp_path, name):
    path = json.loads(cli("fetch", name, "--json").stdout)["files"]["gene_sets"]
    assert (tmp_path / path).read_bytes() == GMT


@pytest.mark.parametrize(
    ("name", "file", "spoil", "message"),
    [
        ("hallmark", HALLMARK, lambda body: b"", "404"),
        ("hallmark", HALLMARK, lambda body: (body[:-3], len(body)), "Could not download"),
        ("hallmark", HALLMARK, lambda body: b"<html>\t\n<p>Sign in</p>\n", "web page"),
        ("reactome", "ReactomePathways.gmt.zip", lambda body: body[:-30], "damaged"),
        ("tcga-kirc", KIRC, lambda body: body[:-100], "damaged"),
    ],
)
def test_a_bad_download_is_named_and_not_kept(cli, served, tmp_path, name, file, spoil, message):
    whole, served[file] = served[file], spoil(served[file])
    assert message in cli("fetch", name, status=2).stderr
    assert not list((tmp_path / "cache").rglob(f"*{file}"))
    served[file] = whole
    cli("fetch", name)


def test_the_script_for_the_papers_cohorts(script, served):
    assert "(98.7)" in script("published_cohorts").out
