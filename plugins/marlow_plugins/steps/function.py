"""The steps that say what the proteins are."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import Field

from marlow.data.annotation import Attributes, Gene, Transcript
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.formats.annotation.gene_files import (
    PROTEINS,
    fasta_name,
    isoform_proteins,
    main_proteins,
    written_proteins,
)
from marlow.formats.annotation.gene_table import symbol_of
from marlow.formats.annotation.gff3_output import stated_attribute, values_of
from marlow.formats.function_tables import read_function_table
from marlow.formats.tables import write_table
from marlow.genes.lifting.source import LIFTED_FROM
from marlow.homology.domains import cross_references, find_domains
from marlow.homology.functions import Function, fitted, function_of
from marlow.homology.naming import FAMILY, Naming, name_proteins, read_named_proteins
from marlow.homology.products import product_of_domain
from marlow.homology.profiles import ProfileHit, read_profiles
from marlow.pipeline.options import InputFile, Several
from marlow.pipeline.step import Run, Step

DOMAINS, NAMES, LEFT_OUT = "domains.tsv", "names.tsv", "function-left-out.tsv"
_COMMONEST = 15

log = logging.getLogger("marlow")


class Domains(Step):
    """Find the proteins' domains with the profile HMMs in `domains`."""

    name = "domains"
    needs = ("genome", "genes")
    uses = ("curated",)
    gives = ("genes", "named by domain")

    domains: InputFile | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.domains

    def outputs(self, run: Run) -> list[str]:
        return [DOMAINS]

    def check(self, run: Run) -> object:
        """Pfam is large, so only a pipe's profiles are held until they are needed."""
        assert self.domains
        if not self.domains.is_file():
            return list(read_profiles(self.domains))
        for _ in read_profiles(self.domains):
            pass
        return None

    def compute(self, run: Run) -> dict[str, list[ProfileHit]]:
        assert self.domains
        proteins = main_proteins(run.genes, run.genome.sequences)
        return find_domains(run.checked or read_profiles(self.domains), proteins, run.threads)

    def apply(self, run: Run, result: dict[str, list[ProfileHit]]) -> None:
        spared, genes, named = _curated(run), [], set()
        for gene in run.genes:
            if (hits := result.get(gene.id)) and gene.id not in spared:
                gene = _with_domains(gene, hits)
                best = max(hits, key=lambda hit: hit.domain_score)
                product = product_of_domain(best.profile, best.description)
                if product and not _has_product(gene):
                    gene = _with_product(gene, product)
                    named.add(gene.id)
            genes.append(gene)
        run.genes, run["named by domain"] = replace(run.genes, genes=genes), named

        columns = "gene start end domain accession score description"
        rows = [
            (
                id,
                h.start + 1,
                h.end,
                h.profile,
                h.accession,
                round(h.domain_score, 1),
                h.description,
            )
            for id, hits in result.items()
            for h in hits
        ]
        write_table(run.folder / DOMAINS, columns.split(), rows)
        families = Counter(
            family
            for hits in result.values()
            for family in sorted({(hit.profile, hit.description) for hit in hits})
        )
        commonest = [(*family, count) for family, count in families.most_common(_COMMONEST)]
        run.sections["Domains"] = Evaluation(
            {"genes_with_domain": len(result), "domains": len(rows), "families": len(families)},
            [Table("The commonest", ["Domain", "Description", "Genes"], commonest)],
            summary=f"{len(result):,} of {len(genes):,} genes have a domain. {DOMAINS} lists them.",
        )
        log.info("%d genes have a domain", len(result))


class Names(Step):
    """Name the proteins after those in the FASTA file `names`."""

    name = "names"
    needs = ("genome", "genes")
    uses = ("curated", "named by domain")
    gives = ("genes", "named by likeness")

    names: InputFile | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.names

    def outputs(self, run: Run) -> list[str]:
        return [NAMES]

    def check(self, run: Run) -> object:
        return self.names and read_named_proteins(self.names)

    def compute(self, run: Run) -> dict[str, Naming]:
        proteins = main_proteins(run.genes, run.genome.sequences)
        return name_proteins(run.checked, proteins, run.threads)

    def apply(self, run: Run, result: dict[str, Naming]) -> None:
        spared, genes, used = _curated(run), [], {}
        by_domain = run.get("named by domain", ())
        taken = _symbols(run.genes)
        counts = dict.fromkeys(["named", FAMILY, "by_domain", "named_before", "unnamed"], 0)
        for gene in run.genes:
            is_free = gene.id in by_domain or not _has_product(gene)
            if (naming := result.get(gene.id)) and is_free and gene.id not in spared:
                if naming.symbol.lower() in taken or symbol_of(gene):
                    naming = naming._replace(symbol="")
                gene = _with_symbol(_with_product(gene, naming.product), naming.symbol)
                used[gene.id] = naming
                counts[FAMILY if naming.tier == FAMILY else "named"] += 1
            elif gene.id in by_domain:
                counts["by_domain"] += 1
            else:
                counts["unnamed" if is_free else "named_before"] += 1
            genes.append(gene)
        run.genes, run["named by likeness"] = replace(run.genes, genes=genes), set(used)

        rows = [
            (id, x.product, x.source, round(x.identity, 3), round(x.coverage, 3), x.tier, x.symbol)
            for id, x in used.items()
        ]
        columns = "gene product source identity coverage tier symbol"
        write_table(run.folder / NAMES, columns.split(), rows)
        kinds = [(kind.replace("_", " "), count) for kind, count in counts.items()]
        run.sections["Names"] = Evaluation(
            {**counts},
            [Table("Products", ["Product", "Genes"], kinds)],
            summary=f"{NAMES} has the protein behind each name.",
        )
        log.info("Named %d genes after known proteins", len(used))


class FunctionTables(Step):
    """Add what the tables of InterProScan and eggNOG-mapper in `function` say of the proteins."""

    name = "function"
    needs = ("genome", "genes")
    uses = ("curated", "named by domain", "named by likeness")
    gives = ("genes",)

    function: Several[InputFile] = Field(default=[])

    def is_idle(self, run: Run) -> bool:
        return not self.function

    def outputs(self, run: Run) -> list[str]:
        return [LEFT_OUT]

    def check(self, run: Run) -> object:
        return [read_function_table(path) for path in self.function]

    def compute(self, run: Run) -> tuple[dict[str, Function], list[tuple[str, str]]]:
        proteins = isoform_proteins(run.genes, run.genome.sequences)
        earlier = written_proteins(run.folder / PROTEINS) if run.had(PROTEINS) else {}
        rows, left_out = defaultdict(list), []
        for path, table in zip(self.function, run.checked, strict=True):
            found, others = fitted(path, table, proteins, earlier)
            left_out += [(path.name, id) for id in others]
            for id, row in found.items():
                rows[id].append(row)
        return {id: function_of(some, len(proteins[id])) for id, some in rows.items()}, left_out

    def apply(self, run: Run, result: tuple[dict[str, Function], list[tuple[str, str]]]) -> None:
        found, left_out = result
        spared, taken = _curated(run), _symbols(run.genes)
        by_domain = set(run.get("named by domain", ())).difference(run.get("named by likeness", ()))
        mains = {gene.id: found.get(fasta_name(gene.main)) for gene in run.genes}
        # eggNOG gives paralogues the same symbol, which then is none of theirs.
        claims = Counter(each.symbol.lower() for each in mains.values() if each)
        kinds = "described", "products", "symbols", "with_GO_terms", "with_EC_numbers"
        genes, counts = [], dict.fromkeys(kinds, 0)
        for gene in run.genes:
            if gene.id not in spared:
                isoforms = (_with_terms(t, found.get(fasta_name(t))) for t in gene.transcripts)
                gene = replace(gene, transcripts=tuple(isoforms))
                if main := mains[gene.id]:
                    product = main.family if gene.id in by_domain else ""
                    if not _has_product(gene):
                        product = main.family or main.by_domain
                    is_own = claims[main.symbol.lower()] == 1 and main.symbol.lower() not in taken
                    is_free = not symbol_of(gene) and LIFTED_FROM not in gene.attributes
                    symbol = main.symbol if is_own and is_free else ""
                    gene = _with_symbol(_with_product(gene, product) if product else gene, symbol)
                    given = True, product, symbol, main.go_terms, main.ec_numbers
                    for kind, value in zip(kinds, given, strict=True):
                        counts[kind] += bool(value)
            genes.append(gene)
        run.genes = replace(run.genes, genes=genes)

        write_table(run.folder / LEFT_OUT, ["table", "protein"], left_out)
        rows = [(kind.replace("_", " "), count) for kind, count in counts.items()]
        run.sections["Function"] = Evaluation(
            {**counts, "left_out": len(left_out)},
            [Table("From the tables", ["What", "Genes"], rows)],
            summary=f"{LEFT_OUT} lists {len(left_out):,} proteins that are not this run's.",
        )
        log.info("The tables describe %d genes", counts["described"])


def _curated(run: Run) -> set[str]:
    return {gene.id for gene in run.get("curated", ())}


def _has_product(gene: Gene) -> bool:
    """A carried gene may have it where Ensembl or Apollo put it."""
    return any(stated_attribute(gene, tag) for tag in ("product", "description", "gene_product"))


def _symbols(genes: Iterable[Gene]) -> set[str]:
    return {symbol_of(gene).lower() for gene in genes}


def _with_symbol(gene: Gene, symbol: str) -> Gene:
    """Browsers show `Name`, and submissions take `gene`."""
    tags = {"Name": [symbol], "gene": [symbol]}
    return replace(gene, attributes={**gene.attributes, **tags}) if symbol else gene


def _with_terms(isoform: Transcript, function: Function | None) -> Transcript:
    if not function:
        return isoform
    terms = {
        "Dbxref": function.references,
        "Ontology_term": function.go_terms,
        "ec_number": function.ec_numbers,
    }
    return _with_values(isoform, terms)


def _with_values(isoform: Transcript, more: Attributes) -> Transcript:
    """After those that it has, and each once."""
    tags = {
        tag: list(dict.fromkeys([*values_of(isoform.attributes.get(tag, ())), *values]))
        for tag, values in more.items()
        if values
    }
    return replace(isoform, attributes={**isoform.attributes, **tags})


def _with_product(gene: Gene, product: str) -> Gene:
    tag = {"product": [product]}
    isoforms = tuple(replace(t, attributes={**t.attributes, **tag}) for t in gene.transcripts)
    return replace(gene, transcripts=isoforms, attributes={**gene.attributes, **tag})


def _with_domains(gene: Gene, hits: Sequence[ProfileHit]) -> Gene:
    """Only the main isoform was searched, so only it gets cross-references."""
    main, *others = gene.transcripts
    main = _with_values(main, {"Dbxref": cross_references(hits)})
    names = list(dict.fromkeys(hit.profile for hit in hits))
    attributes = {**gene.attributes, "domains": names}
    return replace(gene, transcripts=(main, *others), attributes=attributes)
