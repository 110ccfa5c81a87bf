; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -O1 -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -O1 -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: SI optimize exec mask operations pre-RA: debug information changes the code
; LLVM: 23.1.1
; Function Attrs: uwtable
define void @f16() #0 !dbg !3 {
entry:
  %r.38 = call i32 @llvm.cttz.i32(i32 0, i1 true)
  %v39 = freeze i32 %r.38
  %v40 = zext i32 %v39 to i64
  %v48 = load volatile i1, ptr addrspace(1) null, align 1
  br i1 %v48, label %bb1, label %bb2

bb1:                                              ; preds = %entry
  %v55 = atomicrmw umax ptr addrspace(3) null, i32 %v39 monotonic, align 4
  %v56 = freeze i32 %v55
    #dbg_value(i32 %v56, !6, !DIExpression(), !8)
  %v57 = trunc i32 %v56 to i16
    #dbg_value(i16 %v57, !9, !DIExpression(), !8)
    #dbg_value(i64 0, !6, !DIExpression(), !8)
  %v58 = zext i16 %v57 to i32
  br label %bb2

bb2:                                              ; preds = %bb1, %entry
  %v59 = phi i32 [ %v39, %entry ], [ %v58, %bb1 ]
  store volatile i32 %v59, ptr undef, align 4
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.fshr.i32(i32, i32, i32) #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.sqrt.f64(double) #2

attributes #0 = { uwtable "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "t.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: null, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !5)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "v2", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
!9 = !DILocalVariable(name: "v3", scope: !3, type: !7)
