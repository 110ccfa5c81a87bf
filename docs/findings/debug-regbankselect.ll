; RUN: llc -mtriple=aarch64-unknown-linux-gnu -global-isel -stop-after=machine-sanmd -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=aarch64-unknown-linux-gnu -global-isel -stop-after=machine-sanmd -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: RegBankSelect: debug information changes the code
; LLVM: 23.1.1
define void @f0() !dbg !3 {
entry:
  %v7 = bitcast float 0.000000e+00 to float
    #dbg_value(float %v7, !6, !DIExpression(), !8)
  %v19 = bitcast float 0.000000e+00 to i32
  store volatile i32 %v19, ptr null, align 4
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
