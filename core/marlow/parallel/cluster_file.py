"""Cluster files: how to ask a batch system for Dask workers."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from marlow.parallel import cluster_sockets
from marlow.plugin.base import Settings

#: These go into the job script unquoted.
_Word = Annotated[str, Field(pattern=r"^[\w.@:/+-]+$")]
#: Each job leaves a file with this prefix as it ends, even if its workers never connected.
_ENDED = "ended-"


class ClusterFile(Settings):
    """The batch jobs that run the workers."""

    system: Literal["slurm", "pbs", "sge", "lsf"]
    jobs: int = Field(ge=1, le=10_000)
    #: For each job.
    cores: int = Field(ge=1, le=1024)
    memory: str
    walltime: str = Field(pattern=r"^\d+:[0-5]\d:[0-5]\d$")
    queue: _Word | None = None
    account: _Word | None = None
    interface: _Word | None = None
    directives: list[str] = Field(default_factory=list)
    prologue: list[str] = Field(default_factory=list)

    @field_validator("memory")
    @classmethod
    def _is_a_size(cls, memory: str) -> str:
        from dask.utils import parse_bytes

        if parse_bytes(memory) < 100_000_000:
            raise ValueError("give at least 100 MB, with a unit, such as 8 GB")
        return memory

    def batch_cluster(self, folder: Path) -> Any:
        """A scheduler in this process, to be scaled. Its jobs must see `folder`."""
        import dask_jobqueue

        # Dask serves HTTP even without a dashboard.
        private = "127.0.0.1:0"
        preloads = [f"--{kind}={cluster_sockets.__name__}" for kind in ("preload", "preload-nanny")]
        own: dict[str, object] = {
            "account" if self.system in ("slurm", "pbs") else "project": self.account
        }
        if self.system == "lsf":
            own["use_stdin"] = True
        farewell = shlex.join(["mktemp", f"{folder}/{_ENDED}XXXXXX"]) + " >/dev/null 2>&1"
        kind = getattr(dask_jobqueue, f"{self.system.upper()}Cluster")
        return kind(
            cores=self.cores,
            processes=self.cores,  # Features hold the GIL.
            memory=self.memory,
            walltime=self.walltime[:-3] if self.system == "lsf" else self.walltime,
            queue=self.queue,
            interface=self.interface,
            job_cls=_keeping_refusal(kind.job_cls),
            job_name="marlow",
            job_extra_directives=self.directives,
            job_script_prologue=[f"trap {shlex.quote(farewell)} EXIT", *self.prologue],
            security=_new_keys(folder),
            scheduler_options={"dashboard": False, "dashboard_address": private},
            worker_extra_args=["--no-dashboard", "--dashboard-address", private, *preloads],
            **own,
        )


def ended_jobs(folder: Path) -> int:
    """How many jobs have said that they ended. One that is killed outright cannot."""
    return len(list(folder.glob(f"{_ENDED}*")))


def _keeping_refusal(usual: Any) -> type:
    """Jobs with a `refusal`: what the batch system said against them. Dask would only log it."""
    from distributed.core import Status

    class Job(usual):  # type: ignore[misc]
        refusal: str | None = None

        async def start(self) -> None:
            try:
                await super().start()
            except (RuntimeError, ValueError) as error:
                self.refusal = " ".join(str(error).rpartition("stderr:")[2].split())
                self.status = Status.running  # Dask insists on it.

    return Job


def _new_keys(folder: Path) -> Any:
    """Without TLS, anyone who can reach the scheduler could run code as this user."""
    from distributed import Security

    made = Security.temporary()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    key.touch(0o600)
    key.write_text(made.tls_worker_key)
    certificate.write_text(made.tls_worker_cert)
    files = {
        f"tls_{role}_{part}": str(path)
        for role in ("client", "scheduler", "worker")
        for part, path in (("key", key), ("cert", certificate))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)
