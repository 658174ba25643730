"""Make a model of `marlow pretrain` the shipped one of its plan's name, and write its card.

If the network that it replaces has been in a release, first move that to configs/networks/earlier.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import marlow
from marlow.genes.model.shipped import (
    DEFAULT_MODEL,
    MODELS,
    Card,
    Source,
    load_model,
    shipped_models,
)
from marlow.genes.network import store

#: By model, and by folder of the data: the species, who annotated it, its training genes and
#: sequences, and its test sequences.
TESTED = {
    "eukaryote": {
        "plasmodium": (
            "Plasmodium falciparum",
            "Sanger Institute, GeneDB",
            "the rest",
            "3, 5 and 6",
        ),
        "cryptococcus": ("Cryptococcus neoformans", "Broad Institute, FungiDB", "1", "2"),
        "pombe": ("Schizosaccharomyces pombe", "PomBase, RefSeq", "I", "III"),
    },
    "invertebrates": {
        "fly": ("Drosophila melanogaster", "BDGP, FlyBase", "20 Mb of 2R", "10 Mb of 2L"),
        "celegans": ("Caenorhabditis elegans", "WormBase", "I and 12 Mb of V", "8 Mb of II"),
    },
    "plants": {
        "arabidopsis": ("Arabidopsis thaliana", "TAIR, Araport11", "24 Mb of 1", "the rest of 1"),
        "brazil-nut": ("Bertholletia excelsa", "JGI", "the rest", "scaffold 13"),
        "rice": ("Oryza sativa", "IRGSP, MSU, RAP-DB", "3 Mb of 2 and 3", "2 Mb of 1"),
    },
    "vertebrates": {"human20": ("Homo sapiens", "GRC, RefSeq", "20p and Xp", "20q")},
}
DESCRIPTIONS = {
    "eukaryote": (
        "Any eukaryote; it gives way to an expert that knows the genome better. It also learned "
        "from the experts' species, Bathycoccus (Moreau et al. 2012), Candida (CGD), "
        "Chlamydomonas, Daphnia and Zymoseptoria (JGI), "
        "loci of 450 fungi (GenBank; Nickles et al. 2023), "
        "Paramecium (ParameciumDB), Saccharomyces (SGD), Trypanosoma (GeneDB) and Verticillium "
        "(Faino et al. 2015, Cook et al. 2019)"
    ),
    "invertebrates": (
        "The expert for insects, nematodes and other invertebrates. It also learned from Daphnia "
        "and the Brazil nut (JGI), and from human chromosomes 15 and 19 (RefSeq)"
    ),
    "plants": "The expert for land plants. It also learned from Brassica (Genoscope)",
    "vertebrates": (
        "The expert for vertebrates. It also learned from human chromosomes 15, 16p and 19 "
        "(RefSeq), and from 1,400 genes of others (LRG, RefSeq, Ensembl)"
    ),
}


def install(name, model):
    network = model.learned["pretrained"]
    if "checksum" not in network:
        np.savez_compressed(store.NETWORKS / f"{store.checksum(network)}.npz", **network)
        model = replace(model, learned={**model.learned, "pretrained": store.named(network)})
    experts = tuple(TESTED.keys() - {name}) if name == DEFAULT_MODEL else ()
    replace(model, experts=tuple(sorted(experts))).save(MODELS / f"{name}.marlow", force=True)
    used = {
        str(load_model(each).learned.get("pretrained", {}).get("checksum"))
        for each in shipped_models()
    }
    for path in store.NETWORKS.glob("*.npz"):
        if path.stem not in used:
            path.unlink()


def source(model, folder, species, credit, trained_on, tested_on):
    genes = marlow.predict(folder / "test.fa.gz", model)
    metrics = marlow.evaluate(folder / "test.gff3.gz", genes)["burset-guigo"].metrics
    known = next(
        path for each in ("train", "genes") if (path := folder / f"{each}.gff3.gz").exists()
    )
    return Source(
        species=species,
        credit=credit,
        trained_on=f"chromosomes: {trained_on} (some are held out for validation)",
        training_genes=len(marlow.read_annotation(known).coding()),
        tested_on=f"chromosomes: {tested_on}",
        gene_f1=round(metrics["gene_f1"], 1),
        exon_f1=round(metrics["exon_f1"], 1),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=TESTED)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    name = options.name
    install(name, load_model(options.model))
    card = Card(
        name=name,
        description=DESCRIPTIONS[name],
        data=tuple(source(name, options.data / key, *row) for key, row in TESTED[name].items()),
        rebuild=f"marlow pretrain {name} --data DATA, and then scripts/ship_network.py",
    )
    (MODELS / f"{name}.json").write_text(card.model_dump_json(indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
