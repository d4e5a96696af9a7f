"""The papers' tables, with every figure as printed. Classes and cues have this project's names."""

import io
from decimal import Decimal

from pixlabel.report.tables import read_rows


def _by_method(text: str) -> dict[str, dict[str, Decimal]]:
    """What a paper does not give is missing from its row."""
    return {
        str(row["method"]): {column: cell for column, cell in row.items() if isinstance(cell, Decimal)}
        for row in read_rows(io.StringIO(text))
    }


OMIYA_TABLE1 = _by_method("""
method,class_average_accuracy,pixel_accuracy,building,grass,tree,cow,sheep,sky,aeroplane,water,face,\
car,bicycle,flower,sign,bird,book,chair,road,cat,dog,body,boat
local,48.6,63.0,52,92,71,50,53,90,56,56,58,43,65,46,18,13,61,12,70,45,26,31,11
local + global,64.3,71.5,45,94,70,74,75,91,77,63,75,65,89,63,49,34,72,45,79,64,50,40,37
local + global + consistency,72.5,76.2,55,92,74,87,85,89,88,63,80,78,92,76,65,47,78,62,77,70,65,52,47
Tu (2008),68.7,77.7,69,96,87,78,80,95,83,67,84,70,79,47,61,30,80,45,78,68,52,67,27
Galleguillos et al. (2008),68.4,,91,95,80,41,55,97,73,95,81,57,60,65,54,52,56,42,96,42,46,77,81
Ladický et al. (2010),76.8,87,82,95,88,73,88,100,83,92,88,87,88,96,96,27,85,37,93,49,80,65,20
""")

MA_TABLE1 = _by_method("""
method,training_minutes,labelling_seconds,pixel_accuracy
G,3.55,13.18,71.13
H,9.35,13.22,72.56
F,4.09,13.49,77.73
H+G,9.83,14.35,79.07
F+G,4.41,14.72,74.77
F+H,10.46,14.63,78.35
F+H+G,10.72,15.58,79.90
TextonBoost unary,0.93,18.10,69.67
""")

MA_TABLE2 = _by_method("""
method,grass,tree,cow,sheep,sky,building,aeroplane,face,car,bicycle
G,68.42,77.12,70.58,41.77,83.08,66.94,71.04,63.33,74.69,69.00
H,68.39,76.88,70.02,35.38,83.05,75.12,72.85,61.52,77.30,73.38
F,83.46,81.22,85.24,71.95,86.62,74.91,76.73,63.43,62.41,71.40
H+G,71.46,79.32,73.86,39.62,87.23,76.90,70.44,57.22,76.28,74.73
F+G,86.10,82.06,85.05,82.09,86.67,71.36,79.22,60.39,64.06,75.54
F+H,84.21,82.47,84.86,69.19,86.42,77.58,77.41,60.15,67.98,73.47
F+H+G,83.98,83.42,83.96,71.34,88.56,76.95,77.75,60.98,72.60,75.42
TextonBoost unary,82.72,68.14,75.60,17.01,77.17,50.70,61.55,49.44,70.27,75.14
""")
