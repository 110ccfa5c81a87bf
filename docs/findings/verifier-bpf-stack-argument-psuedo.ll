; RUN: llc -mtriple=bpfel -mcpu=v4 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: BPF Stack argument psuedo expansion: Using an undefined physical register
; LLVM: 23.1.1
define void @f1() {
entry:
  %v26 = freeze i32 poison
  call void null(i32 0, i32 0, i32 0, i32 0, i32 0, i32 %v26, i32 0, i32 0, i32 0, i32 0)
  ret void
}
