"""Classifiers for any points. Arrays in, arrays out; nothing here knows of audio."""

from timbrel.classifiers.centroid import NearestCentroid
from timbrel.classifiers.kdtree import KDTree
from timbrel.classifiers.least_squares import LeastSquares
from timbrel.classifiers.neighbors import NearestNeighbors

__all__ = ["KDTree", "LeastSquares", "NearestCentroid", "NearestNeighbors"]
