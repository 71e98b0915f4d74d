//! Loads and calls modules that isobit compiled.
