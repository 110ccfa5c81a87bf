; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: AMDGPURegBankCombiner: Copy Instruction is illegal with mismatching types
; LLVM: 23.1.1
define i64 @f50(i32 %v6, <2 x i32> %v18, i64 %v19, double %v20, i64 %v21, i32 %v22, <2 x i32> %v26, double %v28) {
entry:
  %v181 = insertelement <2 x i32> zeroinitializer, i32 %v6, i64 0
  %v192 = bitcast <2 x i32> %v18 to i64
  %v203 = sitofp i64 %v19 to double
  %v214 = bitcast double %v20 to i64
  %v225 = trunc i64 %v19 to i32
  %v266 = insertelement <2 x i32> zeroinitializer, i32 %v6, i64 0
  %v287 = bitcast <2 x i32> %v18 to double
  %v29 = call double @llvm.sqrt.f64(double %v20)
  %v30 = bitcast double %v29 to i64
  %v32 = lshr i64 %v30, 32
  ret i64 %v32
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.amdgcn.rcp.f32(float) #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.sqrt.f64(double) #0

attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
