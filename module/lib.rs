//! The WebAssembly module: the exports of `symsgd`'s bindings, and nothing more.

extern crate symsgd;
