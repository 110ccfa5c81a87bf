; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3 -global-isel -stop-after=unpack-mi-bundles -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3 -global-isel -stop-after=unpack-mi-bundles -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: InstructionSelect: debug information changes the code
; LLVM: 23.1.1
define void @f42() !dbg !3 {
entry:
  %r.11 = load volatile i64, ptr null, align 4
    #dbg_value(i64 %r.11, !6, !DIExpression(), !8)
  %v12 = bitcast i64 %r.11 to double
  %v13 = fptoui double %v12 to i64
  store i64 %v13, ptr null, align 4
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
