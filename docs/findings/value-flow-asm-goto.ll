; RUN: llc -mtriple=x86_64-linux-gnu -simplify-mir -stop-after=greedy,1 -o %t.found.mir %s
; RUN: sed -n 's/^[#;] WRONG: //p' %s > %t.wrong.mir
; RUN: sed -i.whole -En '/^body:/,/^\.\.\./{/DBG_|^body:|liveins:|successors:|^ *(;|\.|$)/d;s/^ *|,? debug-.*| ::.*|(killed|dead|renamable|undef) //g;s/(bb|stack)\.[0-9]+/\1/g;/INLINEASM/s/[^$%]*([$%][a-z0-9_.]+)?/\1/g;s, /\*[^*]*\*/,,g;s/(SUBREG_TO_REG )[0-9]+, /\1/;s/([( ])[sif]([0-9]+[)>])/\1\2/g;p;}' %t.found.mir %t.wrong.mir && cat %t.found.mir && not diff %t.found.mir %t.wrong.mir
; ORACLE: value-flow
; FAILURE: Greedy Register Allocator: an instruction reads an undefined value
; LLVM: 22.1.8
; EXPLANATION: In bb.3: RET 0, $eax
; EXPLANATION: $eax should hold operand 0 of `INLINEASM_BR &"addl $$11, $0; jmp ${2:l}", 1 /* sideeffect attdialect */, 2686986 /* regdef:GR32_NOREX2 */, def %4, 2147483657 /* reguse tiedto:$0 */, %4(tied-def 3), 13 /* imm */, %bb.1` in bb.0
; EXPLANATION: but it holds an undefined value
; WRONG: body: |
; WRONG: bb.0 (%ir-block.0):
; WRONG: successors: %bb.2(0x80000000), %bb.1(0x00000000)
; WRONG: liveins: $edi
; WRONG: %8:gr32_norex2 = COPY $edi
; WRONG: INLINEASM_BR &"addl $$11, $0; jmp ${2:l}", 1 /* sideeffect attdialect */, 2686986 /* regdef:GR32_NOREX2 */, def %8, 2147483657 /* reguse tiedto:$0 */, %8(tied-def 3), 13 /* imm */, %bb.1
; WRONG: MOV32mr %stack.0, 1, $noreg, 0, $noreg, %8 :: (store (s32) into %stack.0)
; WRONG: JMP_1 %bb.2
; WRONG: bb.1..out_crit_edge (inlineasm-br-indirect-target):
; WRONG: JMP_1 %bb.3
; WRONG: bb.2.on:
; WRONG: INLINEASM &"", 1 /* sideeffect attdialect */, 12 /* clobber */, implicit-def dead early-clobber $rax, 12 /* clobber */, implicit-def dead early-clobber $rbx, 12 /* clobber */, implicit-def dead early-clobber $rcx, 12 /* clobber */, implicit-def dead early-clobber $rdx, 12 /* clobber */, implicit-def dead early-clobber $rsi, 12 /* clobber */, implicit-def dead early-clobber $rdi, 12 /* clobber */, implicit-def dead early-clobber $rbp, 12 /* clobber */, implicit-def dead early-clobber $r8, 12 /* clobber */, implicit-def dead early-clobber $r9, 12 /* clobber */, implicit-def dead early-clobber $r10, 12 /* clobber */, implicit-def dead early-clobber $r11, 12 /* clobber */, implicit-def dead early-clobber $r12, 12 /* clobber */, implicit-def dead early-clobber $r13, 12 /* clobber */, implicit-def dead early-clobber $r14, 12 /* clobber */, implicit-def dead early-clobber $r15
; WRONG: bb.3.out:
; WRONG: INLINEASM &"", 1 /* sideeffect attdialect */, 12 /* clobber */, implicit-def dead early-clobber $rax, 12 /* clobber */, implicit-def dead early-clobber $rbx, 12 /* clobber */, implicit-def dead early-clobber $rcx, 12 /* clobber */, implicit-def dead early-clobber $rdx, 12 /* clobber */, implicit-def dead early-clobber $rsi, 12 /* clobber */, implicit-def dead early-clobber $rdi, 12 /* clobber */, implicit-def dead early-clobber $rbp, 12 /* clobber */, implicit-def dead early-clobber $r8, 12 /* clobber */, implicit-def dead early-clobber $r9, 12 /* clobber */, implicit-def dead early-clobber $r10, 12 /* clobber */, implicit-def dead early-clobber $r11, 12 /* clobber */, implicit-def dead early-clobber $r12, 12 /* clobber */, implicit-def dead early-clobber $r13, 12 /* clobber */, implicit-def dead early-clobber $r14, 12 /* clobber */, implicit-def dead early-clobber $r15
; WRONG: $eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)
; WRONG: RET 0, $eax
; WRONG: ...
define i32 @f(i32 %x) {
  %y = callbr i32 asm sideeffect "addl $$11, $0; jmp ${2:l}", "=r,0,!i"(i32 %x) to label %on [label %out]
on:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  br label %out
out:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  ret i32 %y
}
