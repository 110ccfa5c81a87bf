; RUN: timeout 10 llc -mtriple=mips64el-unknown-linux-gnuabi64 -mcpu=i6500 -mattr=+vfpu -split-spill-mode=default -verify-machineinstrs -fast-isel -filetype=null -o /dev/null %s
; ORACLE: verifier
; FAILURE: MIPS DAG->DAG Pattern Instruction Selection: does not finish
; LLVM: 23.1.1
define <2 x double> @f81(<2 x double> %t.13) {
entry:
  %0 = call <2 x double> @llvm.fabs.v2f64(<2 x double> %t.13)
  %r.15 = fneg <2 x double> %0
  ret <2 x double> %r.15
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x double> @llvm.fabs.v2f64(<2 x double>) #0

attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
