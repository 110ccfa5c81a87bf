; RUN: llc -mtriple=sparcv9-unknown-linux-gnu -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Eliminate PHI nodes for register allocation: Reading virtual register without a def
; LLVM: 23.1.1
define i32 @f20() {
entry:
  %v3 = freeze i64 poison
  store i64 %v3, ptr null, align 4
  %v7 = trunc i64 1 to i32
  %t.5 = icmp eq i64 %v3, 0
  br i1 %t.5, label %bb2, label %bb1

bb1:                                              ; preds = %entry
  br label %bb2

bb2:                                              ; preds = %bb1, %entry
  %v6 = phi i32 [ %v7, %entry ], [ 1, %bb1 ]
  ret i32 %v6
}
