; RUN: llc -mtriple=aarch64-unknown-linux-gnu -mcpu=neoverse-v1 -verify-machineinstrs -fast-isel -o /dev/null %s
; ORACLE: verifier
; FAILURE: AArch64 Instruction Selection: Cannot implicitly convert a scalable size to a fixed-width size in `TypeSize::operator ScalarTy()`
; LLVM: 23.1.1
define ptr @f18() {
entry:
  %r.124 = getelementptr <vscale x 4 x i32>, ptr null, i32 1
  ret ptr %r.124
}
