; RUN: llc -mtriple=armv7a-unknown-linux-gnueabihf -mcpu=neoverse-v1 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: ARM pseudo instruction expansion pass: Using an undefined physical register
; LLVM: 23.1.1
define void @f11() {
entry:
  store volatile i64 poison, ptr null, align 4
  ret void
}
