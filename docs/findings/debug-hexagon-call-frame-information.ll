; RUN: llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -frame-pointer=all -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -frame-pointer=all -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: Hexagon call frame information: debug information changes the code
; LLVM: 23.1.1
@data = external global [64 x i64]

define void @f1(i32 %v1, i64 %v3) !dbg !3 {
entry:
    #dbg_value(i32 poison, !6, !DIExpression(), !8)
  store volatile i32 %v1, ptr @data, align 4
  store i64 0, ptr @data, align 4
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  %v5 = load volatile i64, ptr @data, align 4
  %t.7 = icmp slt i64 %v3, 0
  br i1 %t.7, label %bb2, label %bb1

bb2:                                              ; preds = %bb1
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "t.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: null, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !5)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "v3", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
