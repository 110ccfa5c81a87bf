.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs
.text
.macro transfer is_saved, base
  .set slot, 0
  .irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    .if \is_saved
      mov %\r, \base + slot
    .else
      mov \base + slot, %\r
    .endif
    .set slot, slot + 16
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \is_saved
      movups %xmm\n, \base + slot
    .else
      movups \base + slot, %xmm\n
    .endif
    .set slot, slot + 16
  .endr
.endm
mirfuzz_system:
  mov %rcx, %r10
  mov 8(%rsp), %rax
  syscall
  ret
mirfuzz_restore:
  mov $15, %eax
  syscall
mirfuzz_enter:
  fninit
  push $0x1f80
  ldmxcsr (%rsp)
  transfer 0, mirfuzz_inputs
  mov mirfuzz_stack, %rsp
  call *mirfuzz_entry
  transfer 1, mirfuzz_registers
  mov %rsp, mirfuzz_second
  xor %edi, %edi
mirfuzz_leave:
  cld
  movq $0, mirfuzz_running
  mov $mirfuzz_top, %esp
  call mirfuzz_finish
stub:
  transfer 1, mirfuzz_registers
  mov %rsp, mirfuzz_caller
  mov $mirfuzz_top, %esp
  mov mirfuzz_first, %edi
  call mirfuzz_called
  transfer 0, mirfuzz_registers
  mov mirfuzz_caller, %rsp
  ret
.balign 16
mirfuzz_stubs:
  .set number, 0
  .rept 64
    movl $number, mirfuzz_first
    jmp stub
    .balign 16
    .set number, number + 1
  .endr
