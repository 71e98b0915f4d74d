//! Translates isobit's loop-level IR to x86-64 shared libraries through LLVM.
