; RUN: llc -mtriple=arm64-apple-macosx -mcpu=apple-m1 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: AArch64 Assembly Printer: SIGSEGV in StackMaps::parseRegisterLiveOutMask < StackMaps::parseOperand
; LLVM: 23.1.1
define <4 x float> @f0(<4 x float> %v4) gc "statepoint-example" {
entry:
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 0, i32 0, ptr null, i32 0, i32 0, i32 0)
  %r.5 = fmul <4 x float> %v4, zeroinitializer
  ret <4 x float> %r.5
}

declare void @llvm.experimental.patchpoint.void(i64 immarg, i32 immarg, ptr, i32 immarg, ...)
