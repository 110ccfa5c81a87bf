; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3 -global-isel -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Two-Address instruction pass: Invalid subregister index for virtual register
; LLVM: 23.1.1
define i64 @f15() {
entry:
  %v31 = freeze i1 false
  %v32 = zext i1 %v31 to i32
  %v36 = sext i32 %v32 to i64
  ret i64 %v36
}
