; RUN: llc -mtriple=aarch64-unknown-linux-gnu -mcpu=cortex-a53 -mattr=+fix-cortex-a53-835769 -stop-after=machine-sanmd -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=aarch64-unknown-linux-gnu -mcpu=cortex-a53 -mattr=+fix-cortex-a53-835769 -stop-after=machine-sanmd -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: A57 FP Anti-dependency breaker: debug information changes the code
; LLVM: 23.1.1
define void @f0(double %v1) !dbg !3 {
entry:
  %r.2 = fmul double %v1, 0.000000e+00
  %r.3 = fmul double %r.2, 0.000000e+00
    #dbg_value(double %r.3, !6, !DIExpression(), !8)
  store volatile double %r.3, ptr null, align 8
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
!6 = !DILocalVariable(name: "v2", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
