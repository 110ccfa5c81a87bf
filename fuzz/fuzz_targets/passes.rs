//! LLVM's passes keep generated MIR valid, and neither crash nor hang.

#![no_main]

mirfuzz_fuzz::llvm_target!(mirfuzz_fuzz::FuzzTarget::Passes);
