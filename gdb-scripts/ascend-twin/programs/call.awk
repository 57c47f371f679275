# SPDX-License-Identifier: GPL-2.0-or-later
# From `info args` in a failed call: the commands that describe each argument.
$1 ~ /^[A-Za-z_][A-Za-z_0-9]*$/ && $2 == "=" {
    value = substr($0, length($1) + 4)
    sub(/^@0x[0-9a-f]+: /, "", value)
    print "set $_twin_expression = " quoted($1 == "this" ? "*this" : $1)
    if ($1 == "this") print "_twin-try _twin-list-buffers"
    if ($1 == "this" || value ~ /address_ = /) print "_twin-try _twin-describe-argument"
    else if (length(value) <= 200) print "set $_twin_text = " quoted("  " $1 " = " value) "\nprintf \"%s\\n\", $_twin_text"
}
