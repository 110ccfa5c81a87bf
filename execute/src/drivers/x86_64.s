.weak _start
.globl print, scan, run, clobber
.lcomm frame, 16
.text
_start:
  call main
  mov %eax, %edi
  mov $60, %eax
  syscall
print:
  mov %esi, %edx
  mov %rdi, %rsi
  mov $1, %edi
  mov $1, %eax
  syscall
  ret
scan:
  mov %esi, %edx
  mov %rdi, %rsi
  mov $0, %edi
  mov $0, %eax
  syscall
  ret
run:
  .set slot, 16
  .irp r, rbx, rbp, r12, r13, r14, r15
    push %\r
    mov slot(%rsi), %\r
    .set slot, slot + 8
  .endr
  push %rax
  mov %rsp, frame
  mov %rsi, frame + 8
  mov %rdi, %rax
  call *%rax
  mov frame + 8, %rsi
  sub frame, %rsp
  add %rsp, 8(%rsi)
  mov frame, %rsp
  pop %rax
  .irp r, r15, r14, r13, r12, rbp, rbx
    .set slot, slot - 8
    mov %\r, slot(%rsi)
    pop %\r
  .endr
  ret
clobber:
  .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov $-77, %\r
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pcmpeqd %xmm\n, %xmm\n
  .endr
  ret
