"""The built-in ncRNA tools."""

from marlow.api import RnaTool, hookimpl
from marlow_plugins.rna_tools.ddbrna import DdbRna
from marlow_plugins.rna_tools.evofold import EvoFold
from marlow_plugins.rna_tools.external import External, RnazProgram
from marlow_plugins.rna_tools.learned import LearnedTool
from marlow_plugins.rna_tools.mfe import Mfe
from marlow_plugins.rna_tools.msari import Msari
from marlow_plugins.rna_tools.qrna import Qrna
from marlow_plugins.rna_tools.rnaz import Rnaz
from marlow_plugins.rna_tools.zrnafold import Alifoldz, ZMfold, ZRnaFold, ZRnaFoldDual


@hookimpl
def marlow_rna_tools() -> list[type[RnaTool]]:
    return [
        LearnedTool,
        Mfe,
        ZRnaFold,
        ZRnaFoldDual,
        ZMfold,
        Alifoldz,
        External,
        RnazProgram,
        Msari,
        DdbRna,
        Qrna,
        EvoFold,
        Rnaz,
    ]
