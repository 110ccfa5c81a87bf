; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: X86 speculative load hardening: Unexpected loading branch or call!
; LLVM: 23.1.1
; Function Attrs: speculative_load_hardening
define void @f2() #0 gc "statepoint-example" {
entry:
  %point.481 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) null, i32 0, i32 0, i32 0, i32 0)
  %point.702 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) null, i32 0, i32 0, i32 0, i32 0)
  ret void
}

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

; uselistorder directives
uselistorder ptr @llvm.experimental.gc.statepoint.p0, { 1, 0 }

attributes #0 = { speculative_load_hardening }
