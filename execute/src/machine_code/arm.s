.syntax unified
.arch armv7-a
.fpu neon
.arm
.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs, mirfuzz_thumb_stubs
.text
.balign 4
.macro transfer integer, float, base
  ldr lr, =\base
  .set slot, 0
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    \integer r\n, [lr, #slot]
    .set slot, slot + 16
  .endr
  add lr, lr, #slot
  \float lr!, {d0-d15}
  \float lr!, {d16-d31}
.endm
mirfuzz_system:
  push {r4, r5, r7, lr}
  add r4, sp, #16
  ldm r4, {r4, r5, r7}
  svc 0
  pop {r4, r5, r7, pc}
mirfuzz_restore:
  bx lr
mirfuzz_enter:
  mov r0, #0
  vmsr fpscr, r0
  ldr r0, =mirfuzz_stack
  ldr sp, [r0]
  transfer ldr, vldmia, mirfuzz_inputs
  ldr lr, =mirfuzz_entry
  ldr lr, [lr]
  blx lr
  transfer str, vstmia, mirfuzz_registers
  ldr r1, =mirfuzz_second
  str sp, [r1]
  mov r0, #0
mirfuzz_leave:
  ldr r1, =mirfuzz_running
  mov r2, #0
  str r2, [r1]
  ldr sp, =mirfuzz_top
  bl mirfuzz_finish
stub:
  push {lr}
  transfer str, vstmia, mirfuzz_registers
  ldr r1, =mirfuzz_caller
  str sp, [r1]
  ldr sp, =mirfuzz_top
  mov r0, r12
  bl mirfuzz_called
  transfer ldr, vldmia, mirfuzz_registers
  ldr lr, =mirfuzz_caller
  ldr sp, [lr]
  pop {pc}
.ltorg
.macro stubs
  .set number, 0
  .rept 64
    movw r12, #number
    ldr pc, 1f
    1: .word stub
    .balign 16
    .set number, number + 1
  .endr
.endm
.balign 16
mirfuzz_stubs:
  stubs
.thumb
mirfuzz_thumb_stubs:
  stubs
.arm
