; RUN: llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: Hexagon NewValueJump: debug information changes the code
; LLVM: 23.1.1
define void @f19() !dbg !3 {
entry:
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  %v1 = phi i32 [ 0, %entry ], [ %v3, %bb1 ]
  %r.2 = add i32 %v1, 1
  %v3 = freeze i32 %r.2
    #dbg_value(i32 %v3, !6, !DIExpression(), !8)
  %v11 = icmp ne i32 %r.2, 0
  br i1 %v11, label %bb1, label %bb2

bb2:                                              ; preds = %bb1
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32) #0

attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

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
