# SPDX-License-Identifier: GPL-2.0-or-later
# Joins the cores that are in the same state at the same place into one line.
function ranges(list,    core, count, i, result) {
    count = split(list, core, " ")
    for (i = 1; i <= count; i++)
        if (i == 1 || core[i] != core[i - 1] + 1) result = result (i > 1 ? "," : "") core[i]
        else if (i == count || core[i + 1] != core[i] + 1) result = result "-" core[i]
    return result
}
BEGIN { FS = "\t" }
$1 == "@heading" { heading = $2 }
$1 == "@" {
    key = $4 ($5 == "" ? "" : " at " $5)
    if (!(key in size)) { order[++groups] = key; title[groups] = heading }
    names[key] = names[key] (size[key]++ ? ", " : "") $3
    cores[key] = cores[key] " " $2
}
END {
    for (g = 1; g <= groups; g++) {
        key = order[g]
        if (title[g] != title[g - 1]) print title[g]
        who = size[key] <= 4 ? names[key] : size[key] " cores (" ranges(cores[key]) ")"
        print (title[g] == "" ? "" : "  ") who ": " key
    }
}
