; RUN: llc -mtriple=aarch64-unknown-linux-gnu -stop-after=machine-sanmd -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=aarch64-unknown-linux-gnu -stop-after=machine-sanmd -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: AArch64 speculation hardening pass: debug information changes the code
; LLVM: 23.1.1
declare void @callee()

; Function Attrs: speculative_load_hardening
define void @f5() #0 !dbg !3 {
entry:
  %r.34 = load i8, ptr null, align 1
    #dbg_value(i8 %r.34, !6, !DIExpression(), !8)
  %v53 = zext i8 %r.34 to i32
  call void @callee(i32 0, i32 0, i32 0, i32 %v53, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0)
  ret void
}

attributes #0 = { speculative_load_hardening }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "t.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: null, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !5)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "v1", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
