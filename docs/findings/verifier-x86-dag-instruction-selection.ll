; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64 -verify-machineinstrs -fast-isel -o /dev/null %s
; ORACLE: verifier
; FAILURE: X86 DAG->DAG Instruction Selection: Illegal virtual register for instruction
; LLVM: 23.1.1
define double @f69() {
entry:
  %v30 = bitcast double 0.000000e+00 to i64
  %v31 = inttoptr i64 %v30 to ptr
  %r.32 = atomicrmw fmax ptr %v31, double 0.000000e+00 monotonic, align 8
  ret double %r.32
}
