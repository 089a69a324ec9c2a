"""SRV, the relational rule learner of Freitag (1998), "Information Extraction from HTML"."""

from scrapy_srv.fields.srv import core_features, html_features, modern_features  # noqa: F401
from scrapy_srv.fields.srv.learning import Sample, learn_rules
from scrapy_srv.fields.srv.plain import PlainExtractor
from scrapy_srv.fields.srv.registry import FEATURE_SETS, feature, features_of, project_features
from scrapy_srv.fields.srv.rules import Rule, RuleSet

__all__ = [
    "FEATURE_SETS",
    "PlainExtractor",
    "Rule",
    "RuleSet",
    "Sample",
    "feature",
    "features_of",
    "learn_rules",
    "project_features",
]
