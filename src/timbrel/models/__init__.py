"""Classifiers, fusion, ranking, evaluation, similarity and the map."""
