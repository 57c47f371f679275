# SPDX-License-Identifier: GPL-2.0-or-later
# From `ptype` and the size of an element: its format, its bits (0 if the format is unknown), how od is to read it, and a
# C type to watch it with.
NR == 1 { sub(/^type = (const |volatile )*/, ""); type = $0 }
/^@size/ { size = $2 + 0 }
END {
    bits = 8 * size
    letter = "u"
    if (size == 2 && type ~ /Bf16|bfloat16|__bf16/) format = "bfloat16"
    else if (size == 2 && type ~ /[ :]([Hh]alf|Fp16T) |^_Float16|^__fp16/) format = "half"
    else if (size == 1 && type ~ /Hif8T /) format = "hifloat8"
    else if (size == 1 && match(type, /Fp(8e4m3|8e5m2|8e8m0|4e2m1|4e1m2)T /)) {
        format = "fp" substr(type, RSTART + 2, 1) "_" substr(type, RSTART + 3, 4)
        if (format ~ /^fp4/) bits = 4
    }
    else if (size == 1 && type ~ /(IntegerSubType|integer_sub_type)<4u?, true>|int4x2_t /) { format = "int4"; bits = 4 }
    else if (type == "float") format = type
    else if (type == "double") { format = type; letter = "f" }
    else if (type ~ /^(bool|unsigned [a-z ]+)$/) format = "uint" bits
    else if (type ~ /^(signed |char|short|int|long| )+$/) { format = "int" bits; letter = "d" }

    integer = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long long"
    text("c_type", letter == "f" ? "double" : (letter == "d" ? "signed " : "unsigned ") integer)
    text("format", format); text("od_type", letter size); number("bits", format == "" || size > 8 ? 0 : bits)
    print sets
}
