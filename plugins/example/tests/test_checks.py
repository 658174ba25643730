from marlow_example import CodingAccuracy, CpgIsland, ExonCount, Masker, Shrunk, Stability

from marlow.testing import check_evaluator, check_feature, check_rna_tool, check_step, check_trainer


def test_the_plugins_keep_the_rules():
    check_feature(CpgIsland())
    check_feature(CodingAccuracy())
    check_trainer(Shrunk())
    check_rna_tool(Stability())
    check_evaluator(ExonCount())
    check_step(Masker(command=("sed", "s/AAAAAA/aaaaaa/g")))
