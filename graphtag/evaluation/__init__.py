"""Cross-validation of an estimator on plain arrays, its metrics, and the report as text or HTML."""
