"""Engines, estimators, detectors, aligners and editors."""
