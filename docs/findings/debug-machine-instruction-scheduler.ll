; RUN: llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -stop-after=stack-frame-layout -o %t.with.mir %s
; RUN: sed '/^ *#dbg_/d' %s | llc -mtriple=hexagon-unknown-elf -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b -stop-after=stack-frame-layout -o %t.without.mir -
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;p;}' %t.without.mir %t.with.mir && diff %t.without.mir %t.with.mir
; ORACLE: debug
; FAILURE: Machine Instruction Scheduler: debug information changes the code
; LLVM: 23.1.1
; Function Attrs: uwtable
define void @f1(i32 %v1, i32 %v2, i32 %v3, i32 %v4, i64 %v5) #0 !dbg !3 {
entry:
    #dbg_value(i32 %v1, !6, !DIExpression(), !8)
  store volatile i64 %v5, ptr null, align 4
  %0 = zext i32 %v4 to i64
  %v7 = inttoptr i64 %0 to ptr
  store i16 0, ptr %v7, align 2
  %v10 = zext i32 %v2 to i64
  %v11 = shl nuw i64 %v10, 0
  %v12 = or i64 %v5, %v11
  %r.13 = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %v5, i64 %v12)
  %v15 = extractvalue { i64, i1 } %r.13, 1
  %r.16 = call i32 @llvm.bitreverse.i32(i32 %v4)
  %1 = zext i32 %r.16 to i64
  %v17 = inttoptr i64 %1 to ptr
  %t.18 = load i32, ptr null, align 4
  %r.18 = xor i32 %t.18, %v2
  store i32 %r.18, ptr %v17, align 4
  %v23 = trunc i32 0 to i16
  store volatile i16 0, ptr null, align 2
  %v25 = lshr i32 %v3, 0
  %r.26 = and i32 %v25, 2047
  store volatile i64 0, ptr null, align 4
  store volatile i64 0, ptr null, align 4
  store volatile i1 %v15, ptr null, align 1
  store volatile i32 0, ptr null, align 4
  store volatile i64 0, ptr null, align 4
  store volatile i16 0, ptr null, align 2
  store volatile i32 %r.26, ptr null, align 4
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.bitreverse.i32(i32) #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare { i64, i1 } @llvm.uadd.with.overflow.i64(i64, i64) #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i16 @llvm.umax.i16(i16, i16) #1

attributes #0 = { uwtable }
attributes #1 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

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
