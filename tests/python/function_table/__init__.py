"""A row for every function on arrays, which is tried in every dtype. docs/support.md shows how
that went; tools/support_table.py writes it."""

from . import algebra, arrays, core, learning, science, sparse

AREAS = {
    "Creation, conversion and views": core.ARRANGING,
    "Elementwise": core.ELEMENTWISE,
    "Reductions and scans": core.REDUCING,
    "Shapes and indexing": arrays.SHAPING,
    "Order, sets and numerics": arrays.ORDERING,
    "Products": arrays.PRODUCTS,
    "Derivatives": learning.DERIVATIVES,
    "Neural networks": learning.NETWORKS,
    "Linear algebra": algebra.LINALG,
    "Fourier transforms and polynomials": algebra.TRANSFORMS,
    "Special functions": science.SPECIAL,
    "Random numbers": science.RANDOM,
    "Statistics": science.STATISTICS,
    "Sparse matrices": sparse.MATRICES,
    "Sparse solvers": sparse.SOLVERS,
    "Files, capture, own functions and collectives": core.RUNTIME,
}
ROWS = {row.label: row for rows in AREAS.values() for row in rows}
assert len(ROWS) == sum(map(len, AREAS.values())), "two rows have one label"
