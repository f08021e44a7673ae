"""Engines, estimators, detectors, aligners and editors."""

import os
import sys

# There the wheels of CTranslate2, torch and Faiss may each bring an OpenMP runtime, and the second
# to start would abort the process.
if sys.platform in ("win32", "darwin"):
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
