# SPDX-License-Identifier: GPL-2.0-or-later
# Reads the names of the checker's logs, and joins the errors that have the same code and backtrace. Prints, with tabs:
#   @finding CODE COUNT LOG:LINE TEXT   for each of the first MOST kinds
#   @code PROGRAM ADDRESSES             for its backtrace, from the inside out
#   @end LOGS KINDS_LEFT_OUT
# In a log, lines with [ErrorCODE] come first, then "# BackTrace #", then indented frames such as ./add(+0x1234).
function end_backtrace(    i, key) {
    for (i = 1; i <= errors; i++) {
        key = code[i] frames
        if (!count[key]++) { order[++kinds] = key; kind_code[key] = code[i]; sample[key] = seen[i]; trace[key] = frames }
    }
    errors = tracing = 0
    frames = last_program = ""
}
function add_frame(frame,    program) {
    if (!match(frame, /\(\+0x[0-9a-f]+\)/)) return
    program = substr(frame, 1, RSTART - 1)
    sub(/^ +/, "", program)
    if (program ~ /(^|\/)lib(c|stdc\+\+|cpudebug[a-z_]*|tikicpu[a-z_]*)\.so/) return
    frames = frames (program == last_program ? " " : "\n@code\t" program "\t") substr(frame, RSTART + 2, RLENGTH - 3)
    last_program = program
}
BEGIN { MOST = 20 }
{
    for (number = 1; (getline row < $0) > 0; number++) {
        if (tracing && row !~ /^  /) end_backtrace()
        if (match(row, /\[Error[A-Za-z0-9]*\]/)) {
            code[++errors] = substr(row, RSTART + 1, RLENGTH - 2)
            gsub(/[\t\r]/, " ", row)
            seen[errors] = $0 ":" number "\t" row
        } else if (tracing) add_frame(row)
        else tracing = row ~ /# BackTrace #/
    }
    close($0)
    end_backtrace()
}
END {
    for (k = 1; k <= kinds && k <= MOST; k++)
        print "@finding\t" kind_code[order[k]] "\t" count[order[k]] "\t" sample[order[k]] trace[order[k]]
    print "@end\t" NR "\t" (kinds > MOST ? kinds - MOST : 0)
}
