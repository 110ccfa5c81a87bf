; RUN: llc -mtriple=xcore -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Control Flow Optimizer: Using an undefined physical register
; LLVM: 23.1.1
define void @f0() {
entry:
  %v1 = freeze i32 poison
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  %t.2 = icmp eq i32 %v1, 0
  br i1 %t.2, label %bb1, label %bb2

bb2:                                              ; preds = %bb1
  ret void
}
