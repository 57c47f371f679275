# SPDX-License-Identifier: GPL-2.0-or-later
# From `info display`: commands that show the displays which gdb cannot, and bring back those that it forgot.
/^[0-9]+:/ { any = 1 }
$2 == "y" && sub(/ \(cannot be evaluated in the current context\)$/, "") && !/["\\$]/ {
    id = $1
    sub(/^[0-9]+: +y +/, "")
    print "set $_twin_text = \"" id " " $0 "\"\n_twin-try _twin-display " $0
}
END {
    while (!any && (getline < "displayed") > 0)
        if (sub(/^[0-9]+: +y +/, "")) { sub(/ \(cannot be evaluated.*/, ""); print "_twin-try display " $0; back = 1 }
    if (back) print "display"
}
