# Plants one fault of the kind `fault` in each function of a MIR file that has a place for it, and
# appends the function's name and the change to the file `planted`. A place counts only if the value
# is observed: the next instruction that names the register reads it, and is no move.

function is_move(line) { return line ~ /COPY|KILL|IMPLICIT_DEF|SUBREG_TO_REG|%stack\.|_VGPR / }

function names(text, register) { return index(text " ", register " ") || index(text, register ",") }

# The register that a line defines, or nothing.
function result(line) {
    if (!match(line, /^ *(renamable )?\$[a-z0-9_]+ = /)) return ""
    match(line, /\$[a-z0-9_]+/)
    return substr(line, RSTART, RLENGTH)
}

function is_observed(at,    register, i, reads) {
    register = result(lines[at])
    for (i = at + 1; register != "" && i <= count && lines[i] !~ /^  bb\./; i++) {
        if (!names(lines[i], register)) continue
        reads = reader = lines[i]
        sub(/^.* = /, "", reads)
        return names(reads, register) && !is_move(lines[i]) && reads !~ /undef|PseudoV/
    }
    return 0
}

function is_copy(at) { return lines[at] ~ / = COPY (killed )?(renamable )?\$[a-z0-9_]+$/ }

# Another register of the same kind, which an earlier line defines.
function other_register(at, not_this,    i, kind, other) {
    kind = not_this
    gsub(/[0-9]+/, "[0-9]+", kind)
    sub(/^\$e[a-z][a-z]$/, "$e[a-d]x", kind)
    sub(/^\$r[a-z][a-z]$/, "$r[a-d]x", kind)
    for (i = at - 1; i > 0; i--) {
        other = result(lines[i])
        if (other ~ "^\\" kind "$" && other != not_this && !is_move(lines[i])) return other
    }
    return ""
}

# Another spill slot, which an earlier line stores to.
function other_slot(at, not_this,    i, other) {
    for (i = at - 1; i > 0; i--) {
        if (lines[i] !~ /store .* into %stack\./ || !match(lines[i], /%stack\.[0-9]+/)) continue
        other = substr(lines[i], RSTART, RLENGTH)
        if (other != not_this && other in spill_slots) return other
    }
    return ""
}

function try(at,    line, old, new, words, n) {
    line = lines[at]
    if (fault == "copy" && is_copy(at) && is_observed(at)) {
        # An IMPLICIT_DEF emits no code, and lets llc go on from here.
        if (resumes) sub(/COPY.*/, "IMPLICIT_DEF", line); else line = ""
    } else if (fault == "register" && is_copy(at) && is_observed(at)) {
        old = words[split(line, words, " ")]
        if ((new = other_register(at, old)) == "") return 0
        sub(/COPY.*/, "COPY " (resumes ? "undef " : "") new, line)
    } else if (fault == "slot" && line ~ /load .* from %stack\./ && is_observed(at)) {
        match(line, /%stack\.[0-9]+/)
        old = substr(line, RSTART, RLENGTH)
        if (!(old in spill_slots) || (new = other_slot(at, old)) == "") return 0
        gsub(/%stack\.[0-9]+/, new, line)
    } else if (fault == "kill" && line ~ / = KILL /) {
        line = ""
    } else if (fault == "save" && line ~ /frame-destroy (POP64r|LDPXi|LD |t2LDMIA_RET|tPOP_RET)/) {
        # A caller-saved register is restored in place of a callee-saved one.
        if (line ~ /POP64r/) sub(/\$rbx = /, "$rcx = ", line)
        else if (line ~ /LDPXi/) sub(/\$x19 = /, "$x9 = ", line)
        else if (line ~ /LD /) sub(/\$x9 = /, "$x5 = ", line)
        else sub(/def \$r4,/, "def $r3,", line)
    } else if (fault == "count" && lines[at - 1] ~ /= [t2]*AND/ && line ~ /= (nuw |nsw )*[t2]*ADD[A-Za-z0-9]* (killed )?%[0-9]+, 2(,|$)/) {
        sub(/, 2/, ", 3", line)
    }
    if (line == lines[at]) return 0
    lines[at] = line
    return 1
}

{ lines[++count] = $0 }
/^name:/ { name = $2; has_undefined = 0; split("", spill_slots) }
/- \{ id: [0-9]+,.*type: spill-slot/ { spill_slots["%stack." ($4 + 0)] }
/IMPLICIT_DEF|COPY undef|KILL/ { has_undefined = 1 }
/^\.\.\.$/ {
    # A generated function may pass an undefined value around, which any register stands for.
    for (at = 1; name != "" && at <= count && (resumes || fault == "kill" || !has_undefined); at++) {
        was = lines[at]
        if (try(at)) { print name, was, "=>", lines[at], "then", reader >> planted; break }
    }
    for (at = 1; at <= count; at++) print lines[at]
    count = 0
}
END { for (at = 1; at <= count; at++) print lines[at] }
