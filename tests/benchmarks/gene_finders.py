"""How each gene finder is trained and run. Each one works in a folder of its own."""

import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from marlow.data.annotation import Gene, Transcript
from marlow.errors import MarlowError
from marlow.formats.annotation.gff3_output import GFF3_HEADER, format_gene
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome

AUGUSTUS_MODELS = {
    "cryptococcus": "cryptococcus_neoformans_neoformans_JEC21",
    "pombe": "schizosaccharomyces_pombe",
    "arabidopsis": "arabidopsis",
    "human20": "human",
    # These have none of their own, and get a relative's.
    "jujube": "arabidopsis",
    "babesia": "pfalciparum",
    "sawfly": "nasonia",
}
FLANK = 1000


@dataclass
class Meter:
    """Runs commands in a folder and adds up what they cost, their children included."""

    folder: Path
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    peak_mb: float = 0.0

    def run(self, *command, output="stdout.log"):
        # A child of this process would report our own peak memory as its floor. GNU time is small.
        timed = ["time", "-f", "%U %S %M", "-o", "cost.txt", *map(str, command)]
        log = self.folder / "stderr.log"
        started = time.perf_counter()
        with (self.folder / output).open("w") as out, log.open("w") as err:
            done = subprocess.run(timed, cwd=self.folder, stdout=out, stderr=err, check=False)
        if done.returncode:
            said = log.read_text() or (self.folder / output).read_text()
            raise MarlowError(f"{command[0]} failed:\n{said[-2000:]}")
        user, system, kilobytes = map(float, (self.folder / "cost.txt").read_text().split())
        self.wall_seconds += time.perf_counter() - started
        self.cpu_seconds += user + system
        self.peak_mb = max(self.peak_mb, kilobytes / 1024)


def whole_genes(genome, annotation):
    """What the peers' trainers accept: the first isoform of each sound, complete gene."""
    for gene in read_genes(annotation, dict(read_genome(genome))):
        transcript = gene.main
        if not (gene.flaw or transcript.partial5 or transcript.partial3):
            yield gene, transcript


class GeneFinder:
    """`train` leaves a model in the meter's folder. `predict` writes genes.gff there."""

    label: str
    thread_counts = (1,)

    def has_model_for(self, species):
        return True

    def train(self, meter, species, genome, annotation):
        """Tools that bring their own model have nothing to do."""

    def predict(self, meter, species, genome, threads):
        raise NotImplementedError


@dataclass
class Snap(GeneFinder):
    #: The one that `train` leaves, or one that SNAP brings.
    model: str = "./model.hmm"
    label = "SNAP"

    def train(self, meter, species, genome, annotation):
        # fathom pairs the two files entry by entry.
        entries = {record.id: [f">{record.id}"] for record in read_genome(genome)}
        for number, (gene, transcript) in enumerate(whole_genes(genome, annotation)):
            step = 1 if gene.strand == "+" else -1
            exons = [(start + 1, end)[::step] for start, end in transcript.cds[::step]]
            inner = ["Exon"] * (len(exons) - 2)
            kinds = ["Esngl"] if len(exons) == 1 else ["Einit", *inner, "Eterm"]
            for kind, (first, last) in zip(kinds, exons, strict=True):
                entries[gene.seqid].append(f"{kind}\t{first}\t{last}\tg{number}")
        zff = "".join(f"{line}\n" for lines in entries.values() for line in lines)
        (meter.folder / "train.ann").write_text(zff)
        meter.run("fathom", "train.ann", genome, "-categorize", FLANK)
        meter.run("fathom", "uni.ann", "uni.dna", "-export", FLANK, "-plus")
        meter.run("forge", "export.ann", "export.dna")
        meter.run("hmm-assembler.pl", species, ".", output="model.hmm")

    def predict(self, meter, species, genome, threads):
        meter.run("snap-hmm", "-quiet", "-gff", self.model, genome, output="snap.gff")
        exons = {}
        for line in (meter.folder / "snap.gff").read_text().splitlines():
            seqid, _, _, start, end, _, strand, _, name = line.split("\t")
            exons.setdefault((name, seqid, strand), []).append((int(start) - 1, int(end)))
        genes = [
            Gene(*key, (Transcript(f"{key[0]}.t1", tuple(sorted(cds))),))
            for key, cds in exons.items()
        ]
        (meter.folder / "genes.gff").write_text(GFF3_HEADER + "".join(map(format_gene, genes)))


@dataclass
class Augustus(GeneFinder):
    #: Holds `config` and `scripts`.
    home: Path
    #: Whether it takes lower case for repeats, as Marlow does.
    softmasking: bool = False
    label = "AUGUSTUS, own model"

    def has_model_for(self, species):
        return species in AUGUSTUS_MODELS

    def model(self, species):
        return f"--AUGUSTUS_CONFIG_PATH={self.home}/config", f"--species={AUGUSTUS_MODELS[species]}"

    def predict(self, meter, species, genome, threads):
        masking = f"--softmasking={self.softmasking:d}"
        options = masking, "--sample=0", "--stopCodonExcludedFromCDS=false"
        meter.run("augustus", *self.model(species), *options, genome, output="genes.gff")


class RetrainedAugustus(Augustus):
    label = "AUGUSTUS, retrained"

    def has_model_for(self, species):
        return True

    def model(self, species):
        return "--AUGUSTUS_CONFIG_PATH=config", "--species=retrained"

    def train(self, meter, species, genome, annotation):
        for part in ("model", "extrinsic", "parameters", "species/generic"):
            shutil.copytree(self.home / "config" / part, meter.folder / "config" / part)
        rows = [
            f"{gene.seqid}\treference\tCDS\t{start + 1}\t{end}\t.\t{gene.strand}\t.\t"
            f'transcript_id "t{number}"; gene_id "g{number}";\n'
            for number, (gene, transcript) in enumerate(whole_genes(genome, annotation))
            for start, end in transcript.cds
        ]
        (meter.folder / "train.gtf").write_text("".join(rows))
        scripts = self.home / "scripts"
        meter.run("perl", scripts / "new_species.pl", *self.model(species))
        meter.run("perl", scripts / "gff2gbSmallDNA.pl", "train.gtf", genome, FLANK, "train.gb")
        meter.run("etraining", *self.model(species), "--stopCodonExcludedFromCDS=false", "train.gb")


@dataclass
class GeneMl(GeneFinder):
    executable: str
    label = "geneML, own model"

    def predict(self, meter, species, genome, threads):
        meter.run(self.executable, genome, "-o", "genes.gff", "-c", 1, "--max-transcripts", 1)


@dataclass
class Marlow(GeneFinder):
    executable: str
    #: None is the default model file.
    config: str | None
    thread_counts = (1, 2)

    @property
    def label(self):
        return f"Marlow, {Path(self.config or 'default').stem}"

    def train(self, meter, species, genome, annotation):
        options = ["-o", "model.marlow", "--threads", 1]
        if self.config:
            file = Path(self.config)
            options += ["--config", file.resolve() if file.is_file() else self.config]
        meter.run(self.executable, "train", genome, annotation, *options)

    def predict(self, meter, species, genome, threads):
        options = "-m", "model.marlow", "-o", "genes.gff", "--threads", threads
        meter.run(self.executable, "predict", genome, *options)
