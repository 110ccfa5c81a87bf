.globl _start, print, run, callee
.lcomm frame, 16
.text
_start:
  # prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT): from here on, only read, write and exit.
  mov $157, %eax
  mov $22, %edi
  mov $1, %esi
  xor %edx, %edx
  syscall
  call main
  mov $60, %eax
  xor %edi, %edi
  syscall
print:
  mov %esi, %edx
  mov %rdi, %rsi
  mov $1, %edi
  mov $1, %eax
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
  lea 256(%rsi), %rdi
  mov (%rsi), %esi
  call *%rax
  mov frame + 8, %rsi
  mov %eax, (%rsi)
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
callee:
  lea 7(%rsi, %rdi, 4), %eax
  .irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov $-77, %\r
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pcmpeqd %xmm\n, %xmm\n
  .endr
  ret
