"""How good a model is: scores on labelled pages, cross-validation, baselines and reports."""

from scrapy_srv.evaluation.outcomes import Outcome
from scrapy_srv.evaluation.scores import FieldScore, Scores, score_model, score_results

__all__ = ["FieldScore", "Outcome", "Scores", "score_model", "score_results"]
