; RUN: llc -mtriple=riscv64-unknown-linux-gnu -mcpu=sifive-x280 -verify-machineinstrs -global-isel -o /dev/null %s
; ORACLE: verifier
; FAILURE: IRTranslator: Cannot implicitly convert a scalable size to a fixed-width size in `TypeSize::operator ScalarTy()`
; LLVM: 23.1.1
define ptr @f61(i32 %v10) {
entry:
  %p.11 = getelementptr <vscale x 4 x i32>, ptr null, i32 %v10
  ret ptr %p.11
}
