"""The steps that say what the proteins are, and how many of the expected ones are there."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from marlow.data.annotation import Gene
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.formats.annotation.gene_files import main_proteins
from marlow.formats.tables import write_table
from marlow.homology.completeness import MarkerResult, find_markers
from marlow.homology.domains import cross_references, find_domains
from marlow.homology.lineages import read_lineage
from marlow.homology.naming import Naming, name_proteins, read_named_proteins
from marlow.homology.products import product_of_domain
from marlow.homology.profiles import ProfileHit, read_profiles
from marlow.pipeline.options import InputFile, InputPath
from marlow.pipeline.step import Run, Step

DOMAINS, NAMES, BUSCO = "domains.tsv", "names.tsv", "busco.tsv"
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
    gives = ("genes",)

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
        counts = dict.fromkeys(["named", "putative", "by_domain", "named_before", "unnamed"], 0)
        for gene in run.genes:
            is_free = gene.id in by_domain or not _has_product(gene)
            if (naming := result.get(gene.id)) and is_free and gene.id not in spared:
                gene, used[gene.id] = _with_product(gene, naming.product), naming
                counts["putative" if naming.product.startswith("putative ") else "named"] += 1
            elif gene.id in by_domain:
                counts["by_domain"] += 1
            else:
                counts["unnamed" if is_free else "named_before"] += 1
            genes.append(gene)
        run.genes = replace(run.genes, genes=genes)

        rows = [
            (id, each.product, each.source, round(each.identity, 3), round(each.coverage, 3))
            for id, each in used.items()
        ]
        write_table(run.folder / NAMES, ["gene", "product", "source", "identity", "coverage"], rows)
        kinds = [(kind.replace("_", " "), count) for kind, count in counts.items()]
        run.sections["Names"] = Evaluation(
            {**counts},
            [Table("Products", ["Product", "Genes"], kinds)],
            summary=f"{NAMES} has the protein behind each name.",
        )
        log.info("Named %d genes after known proteins", counts["named"] + counts["putative"])


class Busco(Step):
    """Report how many genes of the BUSCO lineage `busco` are complete."""

    name = "busco"
    needs = ("genome", "genes")
    gives = ("completeness",)

    #: The lineage's folder, or its archive.
    busco: InputPath | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.busco

    def outputs(self, run: Run) -> list[str]:
        return [BUSCO]

    def check(self, run: Run) -> object:
        return self.busco and read_lineage(self.busco)

    def compute(self, run: Run) -> tuple[str, list[MarkerResult]]:
        proteins = main_proteins(run.genes, run.genome.sequences)
        return run.checked.name, find_markers(run.checked, proteins, run.threads)

    def apply(self, run: Run, result: tuple[str, list[MarkerResult]]) -> None:
        lineage, markers = result
        rows = [
            (each.marker, each.status, gene, each.description)
            for each in markers
            for gene in each.proteins or [""]
        ]
        write_table(run.folder / BUSCO, ["marker", "status", "gene", "description"], rows)
        found = Counter(each.status for each in markers)
        counts = {
            "complete": found["Complete"] + found["Duplicated"],
            "single": found["Complete"],
            "duplicated": found["Duplicated"],
            "fragmented": found["Fragmented"],
            "missing": found["Missing"],
        }
        shares = {name: 100 * count / len(markers) for name, count in counts.items()}
        line = "C:{:.1f}%[S:{:.1f}%,D:{:.1f}%],F:{:.1f}%,M:{:.1f}%".format(*shares.values())
        line += f",n:{len(markers)}"
        table = [(name, count, shares[name]) for name, count in counts.items()]
        run["completeness"] = shares["complete"]
        run.sections["Completeness"] = Evaluation(
            {**shares, "markers": len(markers)},
            [Table(lineage, ["Status", "Markers", "Percent"], table)],
            summary=f"{line}. This is a re-implementation of BUSCO's protein mode, not BUSCO "
            f"itself. {BUSCO} lists the markers.",
        )
        log.info("Completeness, by a re-implementation of BUSCO: %s", line)


def _curated(run: Run) -> set[str]:
    return {gene.id for gene in run.get("curated", ())}


def _has_product(gene: Gene) -> bool:
    return "product" in gene.attributes or "product" in gene.main.attributes


def _with_product(gene: Gene, product: str) -> Gene:
    tag = {"product": [product]}
    isoforms = tuple(replace(t, attributes={**t.attributes, **tag}) for t in gene.transcripts)
    return replace(gene, transcripts=isoforms, attributes={**gene.attributes, **tag})


def _with_domains(gene: Gene, hits: Sequence[ProfileHit]) -> Gene:
    """Only the main isoform was searched, so only it gets cross-references."""
    main, *others = gene.transcripts
    if references := [*main.attributes.get("Dbxref", ()), *cross_references(hits)]:
        main = replace(main, attributes={**main.attributes, "Dbxref": references})
    names = list(dict.fromkeys(hit.profile for hit in hits))
    attributes = {**gene.attributes, "domains": names}
    return replace(gene, transcripts=(main, *others), attributes=attributes)
