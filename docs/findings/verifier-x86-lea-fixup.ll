; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3 -verify-machineinstrs -global-isel -o /dev/null %s
; ORACLE: verifier
; FAILURE: X86 LEA Fixup: Using an undefined physical register
; LLVM: 23.1.1
define ptr @f16(i64 %v16) {
entry:
  %v1 = freeze ptr poison
  %v17 = getelementptr i8, ptr %v1, i64 %v16
  ret ptr %v17
}
