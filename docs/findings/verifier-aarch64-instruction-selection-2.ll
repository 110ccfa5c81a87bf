; RUN: llc -mtriple=aarch64-unknown-linux-gnu -mcpu=neoverse-v1 -verify-machineinstrs -fast-isel -o /dev/null %s
; ORACLE: verifier
; FAILURE: AArch64 Instruction Selection: Virtual register defs don't dominate all uses.
; LLVM: 23.1.1
define double @f21() {
entry:
  %r.17 = atomicrmw fmax ptr null, double 0.000000e+00 monotonic, align 8
  %v18 = bitcast double 0.000000e+00 to i64
  %v19 = inttoptr i64 %v18 to ptr
  %r.20 = atomicrmw fadd ptr %v19, double 0.000000e+00 monotonic, align 8
  ret double %r.20
}
