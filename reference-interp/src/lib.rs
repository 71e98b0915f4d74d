//! The interpreter that defines what an isobit program means.
