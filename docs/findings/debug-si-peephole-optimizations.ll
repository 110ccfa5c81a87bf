; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O1 -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O1 -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: SI peephole optimizations: debug information changes the code
; LLVM: 23.1.1
define void @f67() !dbg !3 {
entry:
  store volatile ptr addrspace(4) null, ptr addrspace(1) null, align 8
    #dbg_value(ptr addrspace(4) null, !6, !DIExpression(), !8)
    #dbg_value(ptr addrspace(4) null, !9, !DIExpression(), !8)
  %t.6 = icmp slt i32 0, 0
  br i1 %t.6, label %then.6, label %bb1

then.6:                                           ; preds = %entry
  store i32 0, ptr null, align 4
  br label %bb1

bb1:                                              ; preds = %then.6, %entry
  %v10 = lshr i32 0, 0
  %v8 = bitcast i32 0 to i32
  store i32 %v8, ptr addrspace(1) null, align 4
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
!6 = !DILocalVariable(name: "v1", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
!9 = !DILocalVariable(name: "v3", scope: !3, type: !7)
