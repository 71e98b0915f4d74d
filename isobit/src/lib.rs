//! A tensor compiler for dynamic shapes whose native code matches its interpreter bit for bit.
