# SPDX-License-Identifier: GPL-2.0-or-later
# Lines up ten columns, which tabs divide. A cell of -1 becomes a dash.
BEGIN { FS = "\t" }
{
    for (i = 1; i <= 10; i++) {
        cell[NR, i] = $i == "-1" ? "-" : $i
        if (length(cell[NR, i]) > width[i]) width[i] = length(cell[NR, i])
    }
}
END {
    for (r = 1; r <= NR; r++) {
        row = sprintf("%1s", cell[r, 1])
        for (i = 2; i <= 10; i++) row = row sprintf(" %-" (width[i] + 1) "s", cell[r, i])
        sub(/ +$/, "", row)
        print row
    }
}
