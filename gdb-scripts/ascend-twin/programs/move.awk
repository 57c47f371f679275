# SPDX-License-Identifier: GPL-2.0-or-later
# Reads what gdb said of a move, between @move and @moved: the exit `status`, the `name` of a signal, the `breakpoint`,
# and a watched element's `old` and `new` values. Passes on what the user's dprintf said.
BEGIN { status = -1; getline watched < "watched" }
/^@move/ { moving = $1 == "@move"; printing = moving; next }
# What a dprintf says comes before anything that gdb says of the stop.
printing && /^($|\[|Thread |Run till |Continuing|Single stepping|Reading |Using |warning: |0x|[0-9]+\t)|\) at .+:[0-9]+$/ {
    printing = $0 ~ /^(\[|Run till |Continuing)/
    if (!/^\[Inferior/) next
}
moving && /^\[Inferior .* exited/ {
    code = $NF ~ /normally/ ? 0 : $NF + 0
    status = int(code / 100) * 64 + int(code / 10) % 10 * 8 + code % 10
    printing = 0
}
printing && !/^(Program|Breakpoint|Temporary|Catchpoint|Hardware|Watchpoint)/ { gsub(/\\/, "\\\\"); print "echo " $0 "\\n" }
moving && match($0, /(received|with) signal SIG[A-Z0-9]+/) { name = substr($0, RSTART, RLENGTH); sub(/.* /, "", name) }
moving && match($0, /(^|hit )(Temporary b|B)reakpoint [0-9]+/) {
    breakpoint = substr($0, RSTART, RLENGTH)
    sub(/.* /, "", breakpoint)
}
moving && /^Old value = / { old = shown(watched, $4) }
moving && /^New value = / { new = shown(watched, $4) }
