//! Parts made of cubes and prisms, whose deviations are known. `scripts/tests/test_compare.py` has STEP files.

mod deviations;
mod poses;
mod shapes;
