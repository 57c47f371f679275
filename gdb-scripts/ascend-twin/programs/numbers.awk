# SPDX-License-Identifier: GPL-2.0-or-later
# From od: prints the first `count` elements of the format `format`, eight in a row.
{
    in_row = elements(format, $0, row)
    for (i = 1; i <= in_row; i++) {
        cell[cells++] = shown(format, row[i])
        if (length(cell[cells - 1]) > width) width = length(cell[cells - 1])
    }
}
END {
    for (i = 0; i < count; i++) {
        if (i % 8 == 0) printf "%" (length(count "") + 2) "s", "[" i "]"
        printf " %" (width + 1) "s%s", cell[i], (i % 8 == 7 || i == count - 1) ? "\n" : ""
    }
}
