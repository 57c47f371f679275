# SPDX-License-Identifier: GPL-2.0-or-later
# Reads what logs.awk prints, with gdb's `info line` in place of the addresses, and lists each finding once, at
# the user's source line.
BEGIN {
    FS = "\t"
    rule["Read1"] = "a read of memory that is not allocated, or is already freed"
    rule["Read2"] = "a read of memory that was never written (may be harmless)"
    rule["Read3"] = "a read outside its buffer"
    rule["Read4"] = "a read from an address that is not a multiple of 32"
    rule["Write1"] = "a write to memory that is not allocated, or is already freed"
    rule["Write2"] = "a write outside its buffer"
    rule["Write3"] = "a write over data that nothing has read (may be harmless)"
    rule["Write4"] = "a write to an address that is not a multiple of 32"
    rule["Sync1"] = "a write that lacks a barrier, or a set and wait"
    rule["Sync2"] = "a read that lacks a barrier, or a set and wait"
    rule["Sync3"] = "a set without its wait, or a wait without its set"
    rule["Sync4"] = "an event ID that is used twice at once"
    rule["Leak"] = "a buffer that is never freed"
    rule["Free"] = "a buffer that is freed twice"
    rule["Buffer0"] = "a tensor whose memory is not from InitBuffer"
    rule["Buffer1"] = "a tensor in another kind of queue than it was made for"
    rule["Buffer2"] = "a VECIN, VECOUT or VECCALC tensor that is used in the wrong state"
    rule["Buffer3"] = "a tensor whose memory is not allocated, or is too small"
    rule["Buffer4"] = "a TBufPool that is not from InitBufPool"
}
function end_finding(    key) {
    key = code place
    # The vendor's own report leaves out what Matmul's messages cause, too.
    if (code != "" && !in_message) {
        if (!(key in count)) { order[++findings] = key; codes[key] = code; sample[key] = first }
        count[key] += times
    }
    code = place = ""
    in_message = 0
}
$1 == "@finding" { end_finding(); code = $2; times = $3; first = $4 ": " $5; next }
$1 == "@end" { end_finding(); logs = $2; left_out = $3; next }
/^Line [0-9]+ of "/ {
    split($0, word, " ")
    path = name = $0
    sub(/^[^"]*"/, "", path); sub(/" (starts|is) at address .*/, "", path)
    sub(/.* at address 0x[0-9a-f]+ </, "", name); sub(/> (and ends|but contains) .*/, "", name)
    if (name ~ /PostMessage/) in_message = 1
    if (place == "" && !is_library(name, path)) { sub(/.*\//, "", path); place = " at " path ":" word[2] }
}
END {
    if (findings) print "The checker's findings:"
    else if (mode == "all" && !left_out) print "The checker found nothing in its " logs (logs == 1 ? " log." : " logs.")
    for (f = 1; f <= findings; f++) {
        finding = order[f]
        code = substr(codes[finding], 6)
        print "  " finding (count[finding] > 1 ? ", " count[finding] " times" : "") (code in rule ? ": " rule[code] : "")
        print "    " sample[finding]
    }
    if (left_out) print "The logs in npuchk/ hold " left_out " more kinds of finding."
}
