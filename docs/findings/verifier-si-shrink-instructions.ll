; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: SI Shrink Instructions: Using an undefined physical register
; LLVM: 23.1.1
define void @f0(<2 x half> %v1) {
entry:
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  %v3 = phi <2 x half> [ %v1, %entry ], [ %v5, %bb1 ]
  %v4 = phi <2 x half> [ zeroinitializer, %entry ], [ %v5, %bb1 ]
  %v5 = phi <2 x half> [ zeroinitializer, %entry ], [ %v3, %bb1 ]
  %v6 = bitcast <2 x half> %v4 to i32
  %0 = zext i32 %v6 to i64
  %v7 = inttoptr i64 %0 to ptr addrspace(3)
  store i16 0, ptr addrspace(3) %v7, align 2
  br label %bb1

; uselistorder directives
  uselistorder <2 x half> %v5, { 1, 0 }
}
