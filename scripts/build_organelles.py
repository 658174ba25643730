"""Make configs/organelles from GenBank files of organelles, OatkDB's profiles and Rfam.

python scripts/build_organelles.py DATA/organelles DATA/families/housekeeping.cm.gz
"""

import gzip
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from Bio import SeqIO
from pyhmmer.plan7 import HMMFile

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement

OUTPUT = Path(__file__).parents[1] / "configs" / "organelles"
#: OatkDB's clades, and their genetic codes.
CLADES = {"mammalia": 2, "insecta": 5, "dikarya": 4}
SYNONYMS = {
    "CYTB": "cob", "cytb": "cob", "orfB": "atp8", "orf25": "atp4", "orfX": "tatC", "mbpX": "cysA",
    "rpsl2": "rps12", "ccb206": "ccmB", "ccb256": "ccmC", "ccb452": "ccmFC", "atp6-2": "atp6",
}  # fmt: skip
PRODUCTS = {
    r"nad(\d+L?)": r"NADH dehydrogenase subunit \1",
    r"ndh([A-K])": r"NAD(P)H-quinone oxidoreductase subunit \1",
    r"cox([123])": r"cytochrome c oxidase subunit \1",
    r"atp(\d)": r"ATP synthase subunit \1",
    r"sdh(\d)": r"succinate dehydrogenase subunit \1",
    r"rps(\d+)": r"ribosomal protein S\1",
    r"rpl(\d+)": r"ribosomal protein L\1",
    r"psa([C-Z])": r"photosystem I protein Psa\1",
    r"psb([H-Z])": r"photosystem II protein Psb\1",
    r"pet([GLN])": r"cytochrome b6/f complex subunit Pet\1",
    r"ccm([A-C]|FC?)": r"cytochrome c maturation protein Ccm\1",
    r"chl([BLN])": r"light-independent protochlorophyllide reductase subunit \1",
    r"tat([AC])": r"twin-arginine translocase subunit Tat\1",
    r"mat([KR])": r"maturase \1",
    r"ycf([34])": r"photosystem I assembly protein Ycf\1",
    r"ycf(1|2|12)": r"Ycf\1 protein",
    "accD": "acetyl-CoA carboxylase carboxyltransferase beta subunit",
    "atpA": "ATP synthase CF1 alpha subunit",
    "atpB": "ATP synthase CF1 beta subunit",
    "atpE": "ATP synthase CF1 epsilon subunit",
    "atpF": "ATP synthase CF0 subunit I",
    "atpH": "ATP synthase CF0 subunit III",
    "atpI": "ATP synthase CF0 subunit IV",
    "ccsA": "cytochrome c biogenesis protein CcsA",
    "cemA": "envelope membrane protein CemA",
    "clpP": "ATP-dependent Clp protease proteolytic subunit",
    "cob": "cytochrome b",
    "cox11": "cytochrome c oxidase assembly protein Cox11",
    "cysA": "sulfate ABC transporter ATP-binding subunit",
    "cysT": "sulfate ABC transporter permease subunit",
    "infA": "translation initiation factor 1",
    "petA": "cytochrome f",
    "petB": "cytochrome b6",
    "petD": "cytochrome b6/f complex subunit IV",
    "psaA": "photosystem I P700 apoprotein A1",
    "psaB": "photosystem I P700 apoprotein A2",
    "psbA": "photosystem II protein D1",
    "psbB": "photosystem II CP47 protein",
    "psbC": "photosystem II CP43 protein",
    "psbD": "photosystem II protein D2",
    "psbE": "cytochrome b559 alpha subunit",
    "psbF": "cytochrome b559 beta subunit",
    "rbcL": "ribulose-1,5-bisphosphate carboxylase/oxygenase large subunit",
    "rpoA": "RNA polymerase alpha subunit",
    "rpoB": "RNA polymerase beta subunit",
    "rpoC1?": "RNA polymerase beta' subunit",
    "rpoC2": "RNA polymerase beta'' subunit",
    "rpoD": "RNA polymerase sigma factor",
    "secY": "preprotein translocase subunit SecY",
    "tufA": "elongation factor Tu",
}


def gene_name(stated: str) -> str:
    """One name for a gene, whatever its clade's custom."""
    name = SYNONYMS.get(stated, stated)
    return re.sub(r"^(ND|COX|ATP)", lambda m: m[0].lower().replace("nd", "nad"), name)


def product(gene: str) -> str | None:
    found = (m.expand(text) for key, text in PRODUCTS.items() if (m := re.fullmatch(key, gene)))
    return next(found, None)


def named_genes(path: Path) -> tuple[Any, list[tuple[str, Any]]]:
    """A GenBank record, and its CDS features with their genes' names."""
    with gzip.open(path, "rt") as stream:
        record = SeqIO.read(stream, "genbank")  # type: ignore[no-untyped-call]
    genes = []
    for each in record.features:
        if each.type == "CDS":
            name = gene_name(each.qualifiers.get("gene", [""])[0])
            # In Arabidopsis, frames between a trans-spliced gene's exons carry its name.
            stray = name in ("nad1", "nad2", "nad5") and len(record) > 300_000
            genes.append(("" if stray and len(each.location.parts) == 1 else name, each))
    return record, genes


def genbank_proteins(path: Path) -> Iterator[tuple[str, str, int]]:
    """Each gene's longest protein, with the length of its first exon if it has several."""
    genes = sorted(named_genes(path)[1], key=lambda each: len(each[1]))
    for name, each in dict(genes).items():
        first, *others = each.location.parts
        protein = each.qualifiers["translation"][0]
        if name != "rps12" or protein[0] == "M":  # Marchantia's lacks its trans-spliced exon.
            yield name, protein, len(first) if others else 0


def consensus_protein(profile: Any, table: int) -> str | None:
    """The translation of the columns that most sequences have, if that is a whole gene."""
    moves = np.array(profile.transition_probabilities)
    present, occupancy = 1.0, []
    for row in moves[:-1]:
        present = present * (row[0] + row[1]) + (1 - present) * row[5]
        occupancy.append(present)
    best = np.array(profile.match_emissions)[1:].argmax(axis=1)[np.array(occupancy) > 0.5]
    bases = np.frombuffer(b"ACGT", np.uint8)[best].tobytes()
    protein = genetic_code(table).translate(bases).removesuffix("*")
    if profile.name == "atp8":  # The fungi's runs on past its stop. Their others shift frame.
        protein = protein.partition("*")[0]
    return "M" + protein[1:] if protein[:1] in ("M", "I") and "*" not in protein else None


def rna_profile(profile: Any, clade: str) -> bytes:
    """As text, under a name like Rfam's; or nothing, if it is not one of those that are bundled."""
    if profile.name.startswith("rrn"):
        profile.name = f"{'SSU' if profile.name == 'rrn12' else 'LSU'}_rRNA_mito_{clade}"
    elif profile.name.startswith("trn") and clade != "dikarya":  # Rfam's model finds a fungus's.
        anticodon = profile.name[-3:].replace("U", "T")
        codon = reverse_complement(anticodon.encode())
        if genetic_code(CLADES[clade]).translate(codon) != profile.name[3]:
            return b""  # It is named after its codon.
        profile.name = f"mt-tRNA-{anticodon}_{clade}"
    else:
        return b""
    profile.write(text := io.BytesIO())
    return text.getvalue().replace(b"ALPH  DNA", b"ALPH  RNA")


def main(folder: Path, rfam: Path) -> None:
    entries, rnas, rrnas = [], [], []
    for path in sorted(folder.glob("*.gb.gz")):
        source, kind = path.name.removesuffix(".gb.gz").split("-")
        kind = "mitochondrion" if kind == "mito" else kind
        entries += [(kind, name, source, *rest) for name, *rest in genbank_proteins(path)]
        record = named_genes(path)[0]
        own = {str(each.extract(record.seq)) for each in record.features if each.type == "rRNA"}
        rrnas += [f">{kind}/rRNA/{source}\n{bases}\n" for bases in sorted(own)]
    for clade, table in CLADES.items():
        with gzip.open(folder / f"oatk-{clade}-mito.dna.hmm.gz") as stream:
            profiles = list(HMMFile(io.BytesIO(stream.read())))
        for profile in profiles:
            if rna := rna_profile(profile, clade):
                rnas.append(rna)
            elif protein := consensus_protein(profile, table):
                entries.append(("mitochondrion", gene_name(profile.name), clade, protein, 0))
    text = "".join(
        f">{kind}/{name}/{source}/{first} {product(name)}\n{protein}\n"
        for kind, name, source, protein, first in sorted(entries)
        if product(name)
    )
    (OUTPUT / "proteins.faa.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    (OUTPUT / "rrnas.fa.gz").write_bytes(gzip.compress("".join(rrnas).encode(), mtime=0))
    (OUTPUT / "rnas.hmm.gz").write_bytes(gzip.compress(b"".join(rnas), mtime=0))
    models = gzip.decompress(rfam.read_bytes()).split(b"INFERNAL1/")
    [trna] = (each for each in models if re.search(rb"NAME +tRNA\n", each))
    (OUTPUT / "trna.cm.gz").write_bytes(gzip.compress(b"INFERNAL1/" + trna, mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
