; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: Eliminate PHI nodes for register allocation: debug information changes the code
; LLVM: 23.1.1
define void @f0(<2 x half> %v1, <2 x half> %v2, i32 %v3, i1 %t.9) !dbg !3 {
entry:
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  %v4 = phi <2 x half> [ %v2, %entry ], [ zeroinitializer, %bb1 ]
  %v5 = phi <2 x half> [ zeroinitializer, %entry ], [ %v1, %bb1 ]
  %v6 = bitcast <2 x half> %v5 to i32
  %v7 = bitcast <2 x half> %v4 to i32
  %r.8 = call i32 @llvm.amdgcn.perm(i32 %v6, i32 %v7, i32 0)
    #dbg_value(<2 x half> %v5, !6, !DIExpression(), !8)
  %t.91 = icmp slt i32 %v3, 0
  br i1 %t.9, label %bb1, label %bb2

bb2:                                              ; preds = %bb1
  store volatile i32 %r.8, ptr addrspace(1) null, align 4
  ret void
}

; Function Attrs: nocallback nofree nounwind speculatable willreturn memory(none)
declare i32 @llvm.amdgcn.perm(i32, i32, i32) #0

attributes #0 = { nocallback nofree nounwind speculatable willreturn memory(none) }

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
