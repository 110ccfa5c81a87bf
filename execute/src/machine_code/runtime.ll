; Reads trials, runs each, and writes what it did. A page appears when it is first touched.
;
; A trial is 8 words, the registers on entry, and the registers that a callee leaves. A record is a
; kind and two words: 1 with an address and its value, 2 with a stub's number, or 3 with a signal and
; the stack pointer. The last two have the registers after them.
; Nothing returns across a trial: `mirfuzz_leave` starts afresh in `mirfuzz_finish`.

; `state.ld` puts the state at fixed addresses, since the data sections are the function's.
@mirfuzz_entry = external hidden global i64
@mirfuzz_stack = external hidden global i64
@mirfuzz_seed = external hidden global i64
@mirfuzz_garbage = external hidden global i64
@mirfuzz_time = external hidden global i64
@mirfuzz_and = external hidden global i64
@mirfuzz_or = external hidden global i64
@mirfuzz_spoiled = external hidden global i64
@mirfuzz_returned = external hidden global i64
@mirfuzz_kind = external hidden global i64
@mirfuzz_first = external hidden global i64
@mirfuzz_second = external hidden global i64
@mirfuzz_registers = external hidden global i64
@mirfuzz_running = external hidden global i64
@mirfuzz_calls = external hidden global i64
@mirfuzz_pages = external hidden global i64
@mirfuzz_stores = external hidden global i64
@mirfuzz_scratch = external hidden global i64
@mirfuzz_list = external hidden global i64

declare hidden ${WORD} @mirfuzz_system(${WORD}, ${WORD}, ${WORD}, ${WORD}, ${WORD}, ${WORD}, ${WORD})
declare hidden void @mirfuzz_enter()
declare hidden void @mirfuzz_leave(${WORD} inreg)
declare hidden void @mirfuzz_restore()

; All values are of 64 bits, but where the kernel or the assembly takes a word of the machine.
define private ${WORD} @word(i64 %value) nounwind {
  %word = ${NARROW} i64 %value to ${WORD}
  ret ${WORD} %word
}

define private i64 @system(i64 %call, i64 %a, i64 %b, i64 %c, i64 %d) nounwind {
  %first = call ${WORD} @word(i64 %a)
  %second = call ${WORD} @word(i64 %b)
  %third = call ${WORD} @word(i64 %c)
  %fourth = call ${WORD} @word(i64 %d)
  %number = call ${WORD} @word(i64 %call)
  %word = call ${WORD} @mirfuzz_system(${WORD} %first, ${WORD} %second, ${WORD} %third, ${WORD} %fourth, ${WORD} -1, ${WORD} 0, ${WORD} %number)
  %result = ${WIDEN} ${WORD} %word to i64
  ret i64 %result
}

; Without MAP_FIXED, so that nothing is ever replaced.
define private i1 @map(i64 %address, i64 %size) nounwind {
  %place = call i64 @system(i64 ${MMAP}, i64 %address, i64 %size, i64 3, i64 34)
  %is_there = icmp eq i64 %place, %address
  br i1 %is_there, label %done, label %elsewhere
elsewhere:
  call i64 @system(i64 ${MUNMAP}, i64 %place, i64 %size, i64 0, i64 0)
  br label %done
done:
  ret i1 %is_there
}

; Fills the scratch words, and gives their address.
define private i64 @words(i64 %a, i64 %b, i64 %c, i64 %d) nounwind {
  %first = call ${WORD} @word(i64 %a)
  store volatile ${WORD} %first, ptr getelementptr (${WORD}, ptr @mirfuzz_scratch, i64 0)
  %second = call ${WORD} @word(i64 %b)
  store volatile ${WORD} %second, ptr getelementptr (${WORD}, ptr @mirfuzz_scratch, i64 1)
  %third = call ${WORD} @word(i64 %c)
  store volatile ${WORD} %third, ptr getelementptr (${WORD}, ptr @mirfuzz_scratch, i64 2)
  %fourth = call ${WORD} @word(i64 %d)
  store volatile ${WORD} %fourth, ptr getelementptr (${WORD}, ptr @mirfuzz_scratch, i64 3)
  ret i64 ptrtoint (ptr @mirfuzz_scratch to i64)
}

define private void @alarm(i64 %microseconds) nounwind {
  %timer = call i64 @words(i64 0, i64 0, i64 0, i64 %microseconds)
  call i64 @system(i64 ${SETITIMER}, i64 1, i64 %timer, i64 0, i64 0)
  ret void
}

; Adds one to a counter, and gives what it was.
define private i64 @count(ptr %counter) nounwind {
  %old = load i64, ptr %counter
  %new = add i64 %old, 1
  store i64 %new, ptr %counter
  ret i64 %old
}

define private i1 @is_stack(i64 %address) nounwind {
  %stack = load i64, ptr @mirfuzz_stack
  %distance = sub i64 %address, %stack
  %centred = add i64 %distance, 16777216
  %is_near = icmp ult i64 %centred, 33554432
  ret i1 %is_near
}

; Garbage below the stack pointer. Above it are arguments, which follow from their offsets.
define private i64 @content(i64 %address, i1 %is_stack) nounwind {
  %stack = load i64, ptr @mirfuzz_stack
  %offset = sub i64 %address, %stack
  %is_below = icmp slt i64 %offset, 0
  %is_garbage = and i1 %is_stack, %is_below
  %key = select i1 %is_stack, i64 %offset, i64 %address
  %source = select i1 %is_garbage, ptr @mirfuzz_garbage, ptr @mirfuzz_seed
  %seed = load i64, ptr %source
  %mix0 = xor i64 %key, %seed
  %mix1 = shl i64 %mix0, 13
  %mix2 = add i64 %mix0, %mix1
  %mix3 = lshr i64 %mix2, 7
  %mix4 = xor i64 %mix2, %mix3
  %mix5 = shl i64 %mix4, 17
  %mix6 = add i64 %mix4, %mix5
  %mix7 = shl i64 %mix6, 31
  %mix8 = xor i64 %mix6, %mix7
  %mix9 = lshr i64 %mix8, 23
  %hash = add i64 %mix8, %mix9
  %and = load i64, ptr @mirfuzz_and
  %or = load i64, ptr @mirfuzz_or
  %masked = and i64 %hash, %and
  %shaped = or i64 %masked, %or
  %value = select i1 %is_garbage, i64 %hash, i64 %shaped
  ret i64 %value
}

define private void @handle(i32 %number, ptr %information) nounwind {
  %signal = zext i32 %number to i64
  %running = load volatile i64, ptr @mirfuzz_running
  %is_idle = icmp eq i64 %running, 0
  br i1 %is_idle, label %idle, label %busy
idle:
  %is_late = icmp eq i64 %signal, 26
  br i1 %is_late, label %done, label %broken
broken:
  call i64 @system(i64 ${EXIT}, i64 1, i64 0, i64 0, i64 0)
  unreachable
busy:
  %is_fault = icmp eq i64 %signal, 11
  br i1 %is_fault, label %fault, label %leave
fault:
  %field = getelementptr i8, ptr %information, i64 ${ADDRESS_FIELD}
  %place = load ptr, ptr %field
  %address = ptrtoint ptr %place to i64
  %page = and i64 %address, -4096
  %pages = load i64, ptr @mirfuzz_pages
  %has_room = icmp ult i64 %pages, 48
  br i1 %has_room, label %room, label %leave
room:
  %is_high = icmp uge i64 %page, 65536
  br i1 %is_high, label %new, label %leave
new:
  %is_mapped = call i1 @map(i64 %page, i64 4096)
  br i1 %is_mapped, label %mapped, label %leave
mapped:
  call i64 @count(ptr @mirfuzz_pages)
  %entry = getelementptr i64, ptr @mirfuzz_list, i64 %pages
  store i64 %page, ptr %entry
  %is_stack = call i1 @is_stack(i64 %page)
  br label %fill
fill:
  %word = phi i64 [ %page, %mapped ], [ %next, %fill ]
  %value = call i64 @content(i64 %word, i1 %is_stack)
  %pointer = inttoptr i64 %word to ptr
  store i64 %value, ptr %pointer
  %next = add i64 %word, 8
  %rest = and i64 %next, 4095
  %is_full = icmp eq i64 %rest, 0
  br i1 %is_full, label %done, label %fill
leave:
  %cause = phi i64 [ %signal, %busy ], [ -1, %fault ], [ 11, %room ], [ 11, %new ]
  %narrow = call ${WORD} @word(i64 %cause)
  call void @mirfuzz_leave(${WORD} inreg %narrow)
  unreachable
done:
  ret void
}

define private void @record(i64 %kind, i64 %first) nounwind {
  store i64 %kind, ptr @mirfuzz_kind
  store i64 %first, ptr @mirfuzz_first
  call i64 @system(i64 ${WRITE}, i64 1, i64 ptrtoint (ptr @mirfuzz_kind to i64), i64 1048, i64 0)
  ret void
}

; The assembly has saved the registers, and loads them again afterwards.
define hidden void @mirfuzz_called(${WORD} inreg %number) nounwind {
start:
  %stub = ${WIDEN} ${WORD} %number to i64
  %calls = call i64 @count(ptr @mirfuzz_calls)
  %has_room = icmp ult i64 %calls, 24
  br i1 %has_room, label %room, label %full
full:
  call void @mirfuzz_leave(${WORD} inreg -1)
  unreachable
room:
  call void @record(i64 2, i64 %stub)
  %spoiled = load i64, ptr @mirfuzz_spoiled
  %variation = shl i64 %calls, 4
  br label %word
word:
  %index = phi i64 [ 0, %room ], [ %next, %word ]
  %slot = lshr i64 %index, 1
  %shifted = lshr i64 %spoiled, %slot
  %is_spoiled = trunc i64 %shifted to i1
  %from = getelementptr i64, ptr @mirfuzz_returned, i64 %index
  %to = getelementptr i64, ptr @mirfuzz_registers, i64 %index
  %usual = load i64, ptr %from
  %new = xor i64 %usual, %variation
  %old = load i64, ptr %to
  %value = select i1 %is_spoiled, i64 %new, i64 %old
  store i64 %value, ptr %to
  %next = add i64 %index, 1
  %is_last = icmp eq i64 %next, 128
  br i1 %is_last, label %done, label %word
done:
  ret void
}

define private void @report(i64 %page) nounwind {
start:
  br label %word
word:
  %address = phi i64 [ %page, %start ], [ %next, %same ]
  %pointer = inttoptr i64 %address to ptr
  %value = load i64, ptr %pointer
  %was = call i64 @content(i64 %address, i1 false)
  %is_same = icmp eq i64 %value, %was
  br i1 %is_same, label %same, label %changed
changed:
  %stores = call i64 @count(ptr @mirfuzz_stores)
  %has_room = icmp ult i64 %stores, 256
  br i1 %has_room, label %room, label %done
room:
  store volatile i64 1, ptr @mirfuzz_scratch
  store volatile i64 %address, ptr getelementptr (i64, ptr @mirfuzz_scratch, i64 1)
  store volatile i64 %value, ptr getelementptr (i64, ptr @mirfuzz_scratch, i64 2)
  call i64 @system(i64 ${WRITE}, i64 1, i64 ptrtoint (ptr @mirfuzz_scratch to i64), i64 24, i64 0)
  br label %same
same:
  %next = add i64 %address, 8
  %rest = and i64 %next, 4095
  %is_last = icmp eq i64 %rest, 0
  br i1 %is_last, label %done, label %word
done:
  ret void
}

; The cause is 0 for a return, -1 for a limit, or else a signal.
define hidden void @mirfuzz_finish(${WORD} inreg %narrow) nounwind {
start:
  %cause = ${EXTEND} ${WORD} %narrow to i64
  call void @alarm(i64 0)
  %none = call i64 @words(i64 0, i64 0, i64 0, i64 0)
  call i64 @system(i64 ${SIGPROCMASK}, i64 2, i64 %none, i64 0, i64 8)
  %pages = load i64, ptr @mirfuzz_pages
  %has_failed = icmp ne i64 %cause, 0
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %unmap ]
  %is_over = icmp eq i64 %index, %pages
  br i1 %is_over, label %done, label %one
one:
  %entry = getelementptr i64, ptr @mirfuzz_list, i64 %index
  %page = load i64, ptr %entry
  %is_stack = call i1 @is_stack(i64 %page)
  %is_idle = or i1 %is_stack, %has_failed
  br i1 %is_idle, label %unmap, label %report
report:
  call void @report(i64 %page)
  br label %unmap
unmap:
  call i64 @system(i64 ${MUNMAP}, i64 %page, i64 4096, i64 0, i64 0)
  %next = add i64 %index, 1
  br label %loop
done:
  %stores = load i64, ptr @mirfuzz_stores
  %is_cut = icmp ugt i64 %stores, 256
  %ending = select i1 %is_cut, i64 -1, i64 %cause
  call void @record(i64 3, i64 %ending)
  call void @next()
  unreachable
}

define private void @next() nounwind {
start:
  br label %read
read:
  %have = phi i64 [ 0, %start ], [ %sum, %more ]
  %to = add i64 ptrtoint (ptr @mirfuzz_entry to i64), %have
  %wanted = sub i64 2112, %have
  %got = call i64 @system(i64 ${READ}, i64 0, i64 %to, i64 %wanted, i64 0)
  %is_over = icmp slt i64 %got, 1
  br i1 %is_over, label %exit, label %more
more:
  %sum = add i64 %have, %got
  %is_whole = icmp eq i64 %sum, 2112
  br i1 %is_whole, label %run, label %read
run:
  store i64 0, ptr @mirfuzz_calls
  store i64 0, ptr @mirfuzz_pages
  store i64 0, ptr @mirfuzz_stores
  %time = load i64, ptr @mirfuzz_time
  store volatile i64 1, ptr @mirfuzz_running
  call void @alarm(i64 %time)
  call void @mirfuzz_enter()
  unreachable
exit:
  call i64 @system(i64 ${EXIT}, i64 0, i64 0, i64 0, i64 0)
  unreachable
}

; On a stack of its own, and with the timer held back meanwhile.
define private void @catch(i64 %signal) nounwind {
  %flags = or i64 134217732, ${RESTORER}
  %has_restorer = icmp ne i64 ${RESTORER}, 0
  %third = select i1 %has_restorer, i64 ptrtoint (ptr @mirfuzz_restore to i64), i64 33554432
  %action = call i64 @words(i64 ptrtoint (ptr @handle to i64), i64 %flags, i64 %third, i64 33554432)
  call i64 @system(i64 ${SIGACTION}, i64 %signal, i64 %action, i64 0, i64 8)
  ret void
}

; The state takes a mebibyte. Its second quarter is our stack, and its upper half that of signals.
define hidden void @mirfuzz_start() nounwind "stackrealign" {
  call i1 @map(i64 ptrtoint (ptr @mirfuzz_entry to i64), i64 1048576)
  call i64 @system(i64 ${MUNMAP}, i64 805306368, i64 134217728, i64 0, i64 0)
  %stack = call i64 @words(i64 ptrtoint (ptr getelementptr (i8, ptr @mirfuzz_entry, i64 524288) to i64), i64 0, i64 524288, i64 0)
  call i64 @system(i64 ${SIGALTSTACK}, i64 %stack, i64 0, i64 0, i64 0)
  call void @catch(i64 4)
  call void @catch(i64 5)
  call void @catch(i64 7)
  call void @catch(i64 8)
  call void @catch(i64 11)
  call void @catch(i64 26)
  call void @next()
  unreachable
}
