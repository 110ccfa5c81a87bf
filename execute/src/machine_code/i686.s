.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs
.text
.macro transfer is_saved, base
  .set slot, 0
  .irp r, eax, ebx, ecx, edx, esi, edi, ebp
    .if \is_saved
      mov %\r, \base + slot
    .else
      mov \base + slot, %\r
    .endif
    .set slot, slot + 16
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \is_saved
      movups %xmm\n, \base + slot
    .else
      movups \base + slot, %xmm\n
    .endif
    .set slot, slot + 16
  .endr
.endm
mirfuzz_system:
  .irp r, ebx, esi, edi, ebp
    push %\r
  .endr
  .set slot, 20
  .irp r, ebx, ecx, edx, esi, edi, ebp, eax
    mov slot(%esp), %\r
    .set slot, slot + 4
  .endr
  int $0x80
  .irp r, ebp, edi, esi, ebx
    pop %\r
  .endr
  ret
mirfuzz_restore:
  mov $173, %eax
  int $0x80
mirfuzz_enter:
  fninit
  push $0x1f80
  ldmxcsr (%esp)
  transfer 0, mirfuzz_inputs
  mov mirfuzz_stack, %esp
  call *mirfuzz_entry
  transfer 1, mirfuzz_registers
  mov %esp, mirfuzz_second
  xor %eax, %eax
mirfuzz_leave:
  cld
  movl $0, mirfuzz_running
  mov $mirfuzz_top, %esp
  call mirfuzz_finish
stub:
  transfer 1, mirfuzz_registers
  mov %esp, mirfuzz_caller
  mov $mirfuzz_top, %esp
  mov mirfuzz_first, %eax
  call mirfuzz_called
  transfer 0, mirfuzz_registers
  mov mirfuzz_caller, %esp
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
