; RUN: timeout 10 llc -mtriple=riscv64-unknown-linux-gnu -mattr=+m,+a,+f,+d,+c,+v -global-isel -global-isel-abort=0 -verify-machineinstrs -filetype=null -o /dev/null %s
; ORACLE: verifier
; FAILURE: RISC-V DAG->DAG Pattern Instruction Selection: does not finish
; LLVM: 23.1.1
define i64 @f2(i64 %v46) {
entry:
  %v52 = udiv i64 %v46, 7
  %v53 = bitcast i64 8 to i64
  %v54 = shl i64 %v52, %v53
  store <vscale x 8 x i8> zeroinitializer, ptr null, align 8
  store i64 %v54, ptr null, align 4
  ret i64 0
}
