.syntax unified
.arch armv7-a
.arm
.fpu neon-vfpv4
.weak _start
.globl print, scan, run, clobber
.type _start, %function
.type print, %function
.type scan, %function
.type run, %function
.type clobber, %function
.bss
.balign 8
frame: .zero 152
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
.balign 4
_start:
  bl main
  mov r7, #1
  svc 0
print:
  push {r7, lr}
  mov r2, r1
  mov r1, r0
  mov r0, #1
  mov r7, #4
  svc 0
  pop {r7, pc}
scan:
  push {r7, lr}
  mov r2, r1
  mov r1, r0
  mov r0, #0
  mov r7, #3
  svc 0
  pop {r7, pc}
run:
  ldr r2, =frame
  str sp, [r2]
  str r1, [r2, #4]
  str lr, [r2, #144]
  each str, vstr, r2
  each ldr, vldr, r1
  mov r2, r0
  blx r2
  ldr r2, =frame
  ldr r3, [r2]
  ldr r1, [r2, #4]
  ldr r0, [r1, #8]
  add r0, r0, sp
  sub r0, r0, r3
  str r0, [r1, #8]
  mov sp, r3
  each str, vstr, r1
  each ldr, vldr, r2
  ldr pc, [r2, #144]
clobber:
  .irp r, r0, r1, r2, r3, r12
    mvn \r, #76
  .endr
  .irp n, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15
    vdup.32 q\n, r1
  .endr
  cmp r0, r1
  bx lr
.ltorg
