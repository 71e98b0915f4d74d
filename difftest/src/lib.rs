//! Finds programs on which native code and the interpreter disagree.
