#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh compare.sh FORMAT OD_TYPE COUNT SKIPPED_BYTES, with the tolerance as input. Compares "data" with "golden".
export LC_ALL=C
read -r tolerance
od -An -v -t "$2" -j "$4" -N "$(wc -c <data)" golden | {
    od -An -v -t "$2" data |
        awk -v format="$1" -v count="$3" -v tolerance="$tolerance" -v golden=/dev/fd/3 -f formats.awk -f compare.awk
} 3<&0
