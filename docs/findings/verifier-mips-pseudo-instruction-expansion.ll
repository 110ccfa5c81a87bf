; RUN: llc -mtriple=mips-unknown-linux-gnu -mcpu=mips32r2 -O3 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Mips pseudo instruction expansion pass: Live in register not found to be live out from predecessor.
; LLVM: 23.1.1
define i1 @f0(float %r.10) {
entry:
  %r.13 = atomicrmw or ptr null, i32 0 monotonic, align 4
  %t.14 = fcmp uno float %r.10, 0.000000e+00
  ret i1 %t.14
}
