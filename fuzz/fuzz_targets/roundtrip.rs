//! Generated MIR reads back and prints the same, in our parser and in LLVM's.

#![no_main]

mirfuzz_fuzz::llvm_target!(mirfuzz_fuzz::FuzzTarget::Roundtrip);
