; RUN: llc -mtriple=aarch64-pc-windows-msvc -mcpu=thunderx -join-splitedges -fast-isel -stop-after=machine-sanmd -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=aarch64-pc-windows-msvc -mcpu=thunderx -join-splitedges -fast-isel -stop-after=machine-sanmd -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: Register Coalescer: debug information changes the code
; LLVM: 23.1.1
; Function Attrs: nounwind optsize
define void @f5(ptr %v1, i32 %v2, float %v3, i32 %v4) #0 !dbg !3 {
entry:
  %r.8 = bitcast <8 x half> splat (half 0xH3C00) to <8 x half>
  %v9 = bitcast <8 x half> splat (half 0xH3C00) to <8 x i16>
  %r.11 = insertelement <8 x i16> splat (i16 1), i16 0, i32 0
  %v12 = bitcast <8 x half> splat (half 0xH3C00) to <8 x i16>
  %r.13 = shufflevector <8 x i16> %v12, <8 x i16> splat (i16 1), <8 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2, i32 10, i32 3, i32 11>
  %t.14 = icmp sgt i32 0, 1
  %v25 = bitcast <8 x half> splat (half 0xH3C00) to <2 x double>
  br i1 %t.14, label %bb5, label %bb2

bb2:                                              ; preds = %entry
  %v15 = bitcast <8 x i16> %r.13 to <2 x double>
  %r.16 = fneg <2 x double> %v15
  br label %bb3

bb3:                                              ; preds = %bb3, %bb2
  %v17 = bitcast <2 x double> %r.16 to <8 x i16>
  %r.18 = extractelement <8 x i16> %v17, i32 0
  %v19 = zext i16 %r.18 to i32
  %r.20 = and i32 0, %v19
  %p.21 = getelementptr inbounds float, ptr %v1, i32 %r.20
  store float 0.000000e+00, ptr %p.21, align 4
  %v22 = ptrtoint ptr null to i64
  %t.23 = icmp eq i64 1, 0
  br i1 %t.23, label %bb3, label %bb4

bb4:                                              ; preds = %bb3
    #dbg_value(i32 poison, !6, !DIExpression(), !8)
  %v26 = bitcast <8 x i16> %r.11 to <2 x double>
  br label %bb5

bb5:                                              ; preds = %bb4, %entry
  %v24 = phi <2 x double> [ %v25, %entry ], [ %v26, %bb4 ]
  store volatile <2 x double> %v24, ptr null, align 16
  ret void
}

attributes #0 = { nounwind optsize }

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
