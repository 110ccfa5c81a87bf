//! Runs of LLVM that must agree do agree, under each of the other oracles.

#![no_main]

mirfuzz_fuzz::llvm_target!(mirfuzz_fuzz::FuzzTarget::Differential);
