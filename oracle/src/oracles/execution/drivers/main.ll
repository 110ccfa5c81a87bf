; Prints the states that functions start from, and then the states that each function leaves.
; A state is slots of 8 bytes and then the memory. The first slot is the argument and then the
; result, the second grows by what the stack pointer does, and the rest are callee-saved registers.
; A function that is not linked in is left out, and so are those before the linker's `first`.
@states = internal global [${WORDS} x i32] zeroinitializer, align 64
@first = external global i8
@start = global ptr @first
declare void @run(ptr, ptr)
declare void @print(ptr, i32)

define internal void @fill() nounwind {
entry:
  br label %word
word:
  %index = phi i32 [ 0, %entry ], [ %next, %word ]
  %seed = phi i32 [ 1, %entry ], [ %stepped, %word ]
  %scaled = mul i32 %seed, 747796405
  %stepped = add i32 %scaled, 1403630841
  %high = lshr i32 %stepped, 16
  %random = xor i32 %stepped, %high
  %place = getelementptr i32, ptr @states, i32 %index
  store i32 %random, ptr %place
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, ${WORDS}
  br i1 %more, label %word, label %done
done:
  ret void
}

define void @main() nounwind {
entry:
  call void @fill()
  call void @print(ptr @states, i32 ${BYTES})
  %address = load volatile ptr, ptr @start
  %first = ptrtoint ptr %address to i32
  br label %function
function:
  %index = phi i32 [ %first, %entry ], [ %next, %skip ]
  %place = getelementptr ptr, ptr @functions, i32 %index
  %code = load ptr, ptr %place
  %absent = icmp eq ptr %code, null
  br i1 %absent, label %skip, label %present
present:
  call void @fill()
  br label %input
input:
  %offset = phi i32 [ 0, %present ], [ %further, %input ]
  %state = getelementptr i8, ptr @states, i32 %offset
  call void @run(ptr %code, ptr %state)
  %further = add i32 %offset, ${STATE_BYTES}
  %inputs.left = icmp ult i32 %further, ${BYTES}
  br i1 %inputs.left, label %input, label %report
report:
  call void @print(ptr @states, i32 ${BYTES})
  br label %skip
skip:
  %next = add i32 %index, 1
  %functions.left = icmp ult i32 %next, ${FUNCTIONS}
  br i1 %functions.left, label %function, label %done
done:
  ret void
}
