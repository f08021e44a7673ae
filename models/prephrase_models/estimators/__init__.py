"""Full-size quality estimators. They run on torch, which only this package imports."""
