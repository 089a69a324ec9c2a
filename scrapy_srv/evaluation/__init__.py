"""How good a model is: scores on labelled pages, cross-validation, baselines and reports."""

from scrapy_srv.evaluation.experiment import Evaluation, cross_validate, evaluate_model
from scrapy_srv.evaluation.outcomes import ScoredAnswer
from scrapy_srv.evaluation.scores import FieldScore, Scores, score_model, score_results
from scrapy_srv.evaluation.splits import per_site_splits, random_splits, site_splits

__all__ = [
    "Evaluation",
    "FieldScore",
    "ScoredAnswer",
    "Scores",
    "cross_validate",
    "evaluate_model",
    "per_site_splits",
    "random_splits",
    "score_model",
    "score_results",
    "site_splits",
]
