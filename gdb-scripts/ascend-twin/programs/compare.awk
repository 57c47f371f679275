# SPDX-License-Identifier: GPL-2.0-or-later
# Compares `count` elements from od with those in the file `golden`, also from od. `tolerance` may end in %.
function magnitude(value) { return value < 0 ? -value : value + 0 }
function pair(bits, golden_bits) { return "[" at "] is " shown(format, bits) ", expected " shown(format, golden_bits) }
function compare(bits, golden_bits,    actual, kind, expected, error, differs) {
    actual = decode(format, bits)
    kind = special
    expected = decode(format, golden_bits)
    nans += kind == "nan"
    golden_nans += special == "nan"
    if (bits "" == golden_bits "") return
    if (kind != "" || special != "") {
        differs = kind != special
        if (differs && kind != "nan" && special != "nan" && infinite == "") infinite = pair(bits, golden_bits)
    } else {
        error = magnitude(format ~ /int64/ ? wide_difference(actual, expected) : actual - expected)
        differs = error > (relative ? limit / 100 * magnitude(expected) : limit)
        if (error > largest) { largest = error; worst = pair(bits, golden_bits) }
    }
    if (differs && !mismatches++) first = pair(bits, golden_bits)
}
# awk's numbers hold 53 bits, so the last nine digits are subtracted apart.
function wide_difference(a, b) { return (high(a) - high(b)) * 1e9 + (low(a) - low(b)) }
function high(digits) { return length(digits) > 9 ? substr(digits, 1, length(digits) - 9) + 0 : 0 }
function low(digits) { return length(digits) > 9 ? (digits ~ /^-/ ? -1 : 1) * substr(digits, length(digits) - 8) : digits + 0 }

BEGIN { at = 0; relative = tolerance ~ /%$/; limit = tolerance + 0 }
(getline golden_row < golden) > 0 {
    in_row = elements(format, $0, row)
    if (elements(format, golden_row, golden_elements) < in_row) exit
    for (i = 1; i <= in_row && at < count; i++) { compare(row[i], golden_elements[i]); at++ }
}
END {
    if (at < count) { print "The file could not be read to the end."; exit 1 }
    margin = limit ? " (tolerance " tolerance ")" : ""
    if (mismatches) printf "%d of %d %s elements differ%s.\n  First mismatch: %s\n", mismatches, count, format, margin, first
    else printf "All %d %s elements match%s.\n", count, format, margin
    if (infinite != "") print "  Largest error: inf; " infinite
    else printf "  Largest error: %g%s\n", largest, largest ? "; " worst : ""
    printf "  NaN: %d in the tensor, %d in the file\n", nans, golden_nans
    printf "set $twin_mismatches = %d\n", mismatches > "reply"
}
