from marlow.api import Evaluation, Evaluator, Results


class ExonCount(Evaluator):
    """Counts the predicted genes with many exons."""

    name = "exon-count"
    at_least: int = 3

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.predicted is None:
            return None
        exons = [len(gene.main.cds) for gene in results.predicted]
        return Evaluation({"genes": sum(count >= self.at_least for count in exons)})
