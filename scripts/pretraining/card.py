"""Measure the shipped model `eukaryote` on the test sequences, and write its card.

python -m pretraining.card DATA
"""

import sys
from pathlib import Path

import marlow
from marlow.genes.model.shipped import MODELS, Card, Source
from pretraining.genomes import read_species

#: The species' name, who annotated it, and its training and test sequences.
TESTED = {
    "arabidopsis": ("Arabidopsis thaliana", "TAIR, Araport11", "24 Mb of 1", "the rest of 1"),
    "fly": ("Drosophila melanogaster", "BDGP, FlyBase", "20 Mb of 2R", "10 Mb of 2L"),
    "celegans": ("Caenorhabditis elegans", "WormBase", "I and 12 Mb of V", "8 Mb of II"),
    "plasmodium": ("Plasmodium falciparum", "Sanger Institute, GeneDB", "the rest", "3, 5 and 6"),
    "human20": ("Homo sapiens", "GRC, RefSeq", "20p and Xp", "20q"),
    "cryptococcus": ("Cryptococcus neoformans", "Broad Institute, FungiDB", "1", "2"),
    "pombe": ("Schizosaccharomyces pombe", "PomBase, RefSeq", "I", "III"),
}
DESCRIPTION = (
    "Any eukaryote. Its network also learned from Bathycoccus (Moreau et al. 2012), Brassica "
    "(Genoscope), Candida (CGD), Chlamydomonas, Daphnia and Zymoseptoria (JGI), human chromosome 1 "
    "(Ensembl), Paramecium (ParameciumDB), Saccharomyces (SGD), Trypanosoma (GeneDB) and "
    "Verticillium (Faino et al. 2015, Cook et al. 2019)"
)


def source(data, name):
    species, credit, trained_on, tested_on = TESTED[name]
    genes = marlow.predict(data / name / "test.fa.gz", threads=1)
    metrics = marlow.evaluate(data / name / "test.gff3.gz", genes)["burset-guigo"].metrics
    return Source(
        species=species,
        credit=credit,
        trained_on=f"chromosomes: {trained_on}",
        training_genes=len(read_species(data, name)[1]),
        tested_on=f"chromosomes: {tested_on}",
        gene_f1=round(metrics["gene_f1"], 1),
        exon_f1=round(metrics["exon_f1"], 1),
    )


if __name__ == "__main__":
    card = Card(
        name="eukaryote",
        description=DESCRIPTION,
        data=tuple(source(Path(sys.argv[1]), name) for name in TESTED),
        rebuild="the commands in docs/reference/self-training.md",
    )
    (MODELS / "eukaryote.json").write_text(card.model_dump_json(indent=2) + "\n", "utf-8")
