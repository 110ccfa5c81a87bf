.syntax unified
.arch armv8-m.main
.fpu fpv5-d16
.thumb
.weak _start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 152
handles: .zero 8
.section .vectors, "a"
  @ The stack is the data TCM. Every exception is a failure.
  .word 0x20080000, _start
  .rept 14
    .word fault
  .endr
.text
.macro each integer, float, base
  .set slot, 16
  .irp n, 4, 5, 6, 7, 8, 9, 10, 11
    \integer r\n, [\base, #slot]
    .set slot, slot + 8
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    \float d\n, [\base, #slot]
    .set slot, slot + 8
  .endr
.endm
.macro semihost call
  mov r0, #\call
  bkpt 0xab
.endm
.thumb_func
_start:
  @ CPACR turns on the FPU and MVE.
  ldr r0, =0xe000ed88
  mov r1, #0xf00000
  str r1, [r0]
  isb
  adr r1, console
  semihost 0x01
  ldr r4, =handles
  str r0, [r4]
  adr r1, script
  semihost 0x01
  str r0, [r4, #4]
  bl main
  cbnz r0, fault
  ldr r1, =0x20026
  semihost 0x18
.thumb_func
fault:
  @ Where CFSR tells of an instruction that it lacks, it ends as a shell reports SIGILL.
  ldr r0, =0xe000ed28
  ldr r0, [r0]
  tst r0, #0xb0000
  ite eq
  moveq r1, #1
  movne r1, #132
  ldr r0, =0x20026
  push {r0, r1}
  mov r1, sp
  semihost 0x20
.thumb_func
print:
  mov r2, r1
  mov r1, r0
  ldr r0, =handles
  ldr r0, [r0]
  push {r0, r1, r2, lr}
  mov r1, sp
  semihost 0x05
  pop {r0, r1, r2, pc}
.thumb_func
scan:
  mov r2, r1
  mov r1, r0
  ldr r0, =handles
  ldr r0, [r0, #4]
  push {r0, r1, r2, lr}
  mov r1, sp
  @ It answers with the number of bytes that it has not read.
  semihost 0x06
  sub r0, r2, r0
  add sp, #12
  pop {pc}
.thumb_func
run:
  ldr r2, =frame
  mov r3, sp
  strd r3, r1, [r2]
  str lr, [r2, #144]
  each str, vstr, r2
  each ldr, vldr, r1
  mov r2, r0
  blx r2
  ldr r2, =frame
  ldrd r3, r1, [r2]
  ldr r0, [r1, #8]
  add r0, sp
  sub r0, r0, r3
  str r0, [r1, #8]
  mov sp, r3
  each str, vstr, r1
  each ldr, vldr, r2
  ldr pc, [r2, #144]
.thumb_func
clobber:
  .irp r, r0, r1, r2, r3, r12
    mvn \r, #76
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    vmov d\n, r1, r2
  .endr
  cmp r0, r1
  bx lr
.balign 4
console: .word name, 4, 3
script: .word path, 1, 6
name: .asciz ":tt"
path: .asciz "script"
.ltorg
