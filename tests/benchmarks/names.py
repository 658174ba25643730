"""How often a name is true: `names.py DATA [--part choose] [--cache FILE] [--verdicts FILE]`.

Each species of Swiss-Prot's sample is named from the rest, without its genus and close relatives.
These groups are dealt into two parts. Thresholds were chosen on `choose`, which tries others.

A program judges each name by the protein's own header, and uses none of the namer's rules:

- right: the true name has all of its words; or the source is the same gene by UniProt's
  mnemonic or its symbol, so that the two names are synonyms
- too specific: the true name has its plain words, but not a number, a letter or a symbol in it;
  or the product is right, and the symbol begins as the true one but ends otherwise
- wrong: any other. Calling it a family earns nothing.

A header does not list domains, so a domain's name is either confirmed by its words or unjudged.
"""

import argparse
import gzip
import pickle
import re
import zlib
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

from Bio.SeqIO.FastaIO import SimpleFastaParser

from marlow.homology import naming
from marlow.homology.domains import find_domains
from marlow.homology.naming import FAMILY, LEAST, ORTHOLOGUE
from marlow.homology.products import product_of_domain
from marlow.homology.profiles import read_profiles

#: Genera that are left out together.
EUKARYOTES = [
    "Homo Pan Pongo Gorilla Macaca Hylobates Symphalangus Trachypithecus Theropithecus Saimiri "
    "Callithrix Saguinus Otolemur Nycticebus",
    "Mus Rattus Peromyscus Meriones Chinchilla",
    "Bos Ovis Capra Sus Rucervus Mazama",
    "Gallus Meleagris Coturnix",
    "Xenopus",
    "Danio Carassius",
    "Drosophila Zaprionus Scaptomyza",
    "Anopheles Aedes Culex",
    "Caenorhabditis",
    "Arabidopsis Arabis Brassica",
    "Oryza Zea Hordeum Secale Phalaris",
    "Solanum Nicotiana Petunia Capsicum Physalis",
    "Glycine Pisum Medicago Vigna Lupinus Lathyrus Pueraria",
    "Candida Debaryomyces Scheffersomyces Meyerozyma Lodderomyces Clavispora",
    "Saccharomyces Ashbya Kluyveromyces Zygosaccharomyces",
    "Aspergillus Neosartorya Emericella Penicillium",
    "Schizosaccharomyces",
    "Cryptococcus",
    "Ustilago Malassezia",
    "Dictyostelium",
    "Plasmodium",
]
PROKARYOTES = [
    "Escherichia Shigella Salmonella Klebsiella Yersinia Cronobacter Pantoea Proteus Photorhabdus",
    "Buchnera Blochmannia Wigglesworthia",
    "Haemophilus Actinobacillus Pasteurella Mannheimia",
    "Xanthomonas Xylella Stenotrophomonas",
    "Rickettsia Orientia",
    "Ehrlichia Anaplasma Wolbachia Neorickettsia",
    "Rhizobium Agrobacterium",
    "Chlorobium Chlorobaculum Prosthecochloris Pelodictyon Chloroherpeton",
    "Chlamydia Chlamydophila",
    "Borrelia Borreliella",
    "Mycoplasma Ureaplasma",
    "Bacillus Geobacillus Lysinibacillus Oceanobacillus",
    "Prochlorococcus Synechococcus",
    "Geobacter Pelobacter",
    "Thermotoga Thermosipho Pseudothermotoga Fervidobacterium",
    "Pyrococcus Thermococcus",
    "Methanococcus Methanocaldococcus",
    "Sulfolobus Metallosphaera",
]
GROUPS = {genus: each.split()[0] for each in EUKARYOTES + PROKARYOTES for genus in each.split()}
MODEL_EUKARYOTES = {each.split()[0] for each in EUKARYOTES}
FILLERS = re.compile(
    r"protein|putative|probable|(sub|super)?family|member|like|homolog|related|domains?|containing"
    r"|of|and|the"
)
VERDICTS = "right", "too specific", "wrong"


class Truth(NamedTuple):
    name: str
    species: str
    group: str
    symbol: str
    mnemonic: str
    letters: str


def read_truths(path: Path) -> dict[str, Truth]:
    truths = {}
    with gzip.open(path, "rt") as stream:
        for header, letters in SimpleFastaParser(stream):
            id, name, species = re.match(r"(\S+) (.*) OS=(.*?) (?:GN|PE)=", header).groups()
            symbol = "".join(re.findall(r" GN=(\S+)", header)).lower()
            # A virus's name may begin with its host's; all of one kind are left out together.
            kind = re.search(r"\w*(virus|phage)", species)
            group = kind[0] if kind else GROUPS.get(genus := species.split()[0], genus)
            mnemonic = id.split("|")[2].split("_")[0]
            truths[id] = Truth(name, species, group, symbol, mnemonic, letters)
    return truths


def search(families: Path, truths: dict[str, Truth]) -> tuple[list[dict], dict[str, str]]:
    """The best hits of each species, and the name that each protein's best domain gives."""
    named = naming.read_named_proteins(families / "swissprot-sample.fa.gz")
    proteins = {id: each.letters for id, each in truths.items()}
    alike = naming.most_alike(named.proteins, proteins.values(), len(named.names), 1)
    species = defaultdict(dict)
    for number, (id, truth) in enumerate(truths.items()):
        others = [k for k in alike[number] if truths[named.names[k].id].group != truth.group]
        species[truth.species][id] = others[: naming.CANDIDATES]
    hits = [
        naming.best_hits(
            named,
            {id: proteins[id] for id in own},
            {n: some for n, some in enumerate(own.values()) if some},
        )
        for own in species.values()
    ]
    domains = find_domains(read_profiles(families / "pfam-sample.hmm.gz"), proteins)
    best = {id: max(some, key=lambda hit: hit.domain_score) for id, some in domains.items()}
    return hits, {id: product_of_domain(x.profile, x.description) for id, x in best.items()}


def words(name: str) -> set[str]:
    return {x for x in re.findall(r"[a-z]+|\d+", name.lower()) if not FILLERS.fullmatch(x)}


def verdict(given: naming.Naming, truth: Truth, source: Truth) -> str:
    extra = words(given.product) - words(truth.name)
    same_gene = source.mnemonic == truth.mnemonic or "" != source.symbol == truth.symbol
    if same_gene:
        return "right"
    if not extra:
        symbol = given.symbol.lower()
        is_other = symbol[:3] == truth.symbol[:3] and not truth.symbol.startswith(symbol)
        return "too specific" if is_other else "right"
    plain = words(" ".join(re.findall(r"\b[A-Za-z][a-z]{3,}\b", given.product)))
    return "too specific" if plain and not extra & plain else "wrong"


def judged(hits, truths, least) -> dict[str, tuple[naming.Naming, str]]:
    return {
        id: (given, verdict(given, truths[id], truths[given.source]))
        for own in hits
        for id, given in naming.names_of(own, least).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["choose", "report"], default="report")
    parser.add_argument("--cache", type=Path, help="keeps the search for the next run")
    parser.add_argument("--verdicts", type=Path, help="a table of every name and its verdict")
    options = parser.parse_args()
    truths = read_truths(options.data / "families/swissprot-sample.fa.gz")
    if options.cache and options.cache.exists():
        hits, domains = pickle.loads(options.cache.read_bytes())
    else:
        hits, domains = search(options.data / "families", truths)
        if options.cache:
            options.cache.write_bytes(pickle.dumps((hits, domains)))
    part = {
        id
        for id, truth in truths.items()
        if zlib.crc32(truth.group.encode()) % 2 == (options.part == "report")
        and not re.search("(?i)uncharacterized", truth.name)
    }
    hits = [{id: hit for id, hit in own.items() if id in part} for own in hits]
    models = {id for id in part if truths[id].group in MODEL_EUKARYOTES}

    def row(found, tier: str, among: set[str]) -> str:
        counts = Counter(v for id, (x, v) in found.items() if x.tier == tier and id in among)
        false = 100 * (1 - counts["right"] / counts.total()) if counts else 0
        return f"{' | '.join(f'{counts[v]:4}' for v in VERDICTS)} | {false:4.1f}%"

    found = judged(hits, truths, LEAST)
    # The usual way, for comparison: any hit of 35% identity and 60% coverage gives its name.
    whole = {
        id: (given, verdict(given, truths[id], truths[entry.id]))
        for own in hits
        for id, (entry, likeness, *_) in own.items()
        if likeness.identity >= 0.35 and likeness.coverage >= 0.6
        for given in [naming.Naming(entry.product, entry.id, *likeness[:2])]
    }
    print("Proteins | Tier | Right | Too specific | Wrong | Either")
    for title, among in ("all", part), ("model eukaryotes", models):
        for tier in ORTHOLOGUE, FAMILY:
            print(f"{title}, {len(among)} | {tier} | {row(found, tier, among)}")
        print(f"{title} | any hit's whole name | {row(whole, ORTHOLOGUE, among)}")
        rest = [id for id in among - found.keys() if domains.get(id)]
        confirmed = sum(words(domains[id]) <= words(truths[id].name) for id in rest)
        print(f"{title} | domain | {confirmed} confirmed, {len(rest) - confirmed} unjudged")
    if options.part == "choose":
        for key, step in product(LEAST._fields, (-0.1, -0.05, 0.05, 0.1)):
            value = getattr(LEAST, key) + step
            tried = judged(hits, truths, LEAST._replace(**{key: value}))
            rows = (row(tried, tier, x) for x in (part, models) for tier in (ORTHOLOGUE, FAMILY))
            print(f"{key:10} {value:.2f}", *rows, sep="   ")
    if options.verdicts:
        rows = [
            (x.tier, v, x.product, x.symbol, id, f"{x.identity:.2f}", f"{x.coverage:.2f}")
            for id, (x, v) in found.items()
        ]
        rows += [("domain", "", domains[id], "", id) for id in part - found.keys() if id in domains]
        lines = ("\t".join([*x, truths[x[4]].name, truths[x[4]].symbol]) for x in sorted(rows))
        options.verdicts.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
