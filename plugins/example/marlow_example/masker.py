import shutil
import subprocess

from marlow.api import MarlowError, Run, Step, read_genome


class Masker(Step):
    """Soft-mask the genome with a program that filters FASTA, such as tantan."""

    name = "masker"
    needs = ("genome",)
    gives = ("genome",)

    command: tuple[str, ...] = ("tantan",)

    def outputs(self, run: Run) -> list[str]:
        return ["masked.fa"]

    def check(self, run: Run) -> None:
        if not (self.command and shutil.which(self.command[0])):
            raise MarlowError(f"the step 'masker' cannot find the program {list(self.command[:1])}")

    def compute(self, run: Run) -> None:
        fasta = b"".join(b">%b\n%b\n" % (k.encode(), v) for k, v in run.genome.sequences.items())
        with run.new_file("masked.fa").open("wb") as masked:
            if status := subprocess.run(self.command, input=fasta, stdout=masked).returncode:
                raise MarlowError(f"{self.command[0]} failed with status {status}")

    def apply(self, run: Run, result: None) -> None:
        run.genome = run.genome.with_sequences(dict(read_genome(run.file("masked.fa"))))
