; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: AMDGPURegBankCombiner: Generic virtual register must have a bank in a RegBankSelected function
; LLVM: 23.1.1
define <2 x i32> @f79(i32 %v7) {
entry:
  %v15 = insertelement <2 x i32> zeroinitializer, i32 %v7, i64 1
  %v201 = xor <2 x i32> %v15, <i32 0, i32 1>
  ret <2 x i32> %v201
}
