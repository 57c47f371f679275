# SPDX-License-Identifier: GPL-2.0-or-later
# The formats of tensor elements. od and gdb decode whole-byte integers and doubles; all others come here as bits.
BEGIN {
    layout("half", 5, 10, 15); layout("bfloat16", 8, 7, 127); layout("float", 8, 23, 127)
    layout("fp8_e5m2", 5, 2, 15); layout("fp8_e4m3", 4, 3, 7); layout("fp4_e2m1", 2, 1, 1); layout("fp4_e1m2", 1, 2, 1)
}
function layout(format, exponent_bits, fraction_bits, its_bias) {
    exponents[format] = 2 ^ exponent_bits; fractions[format] = 2 ^ fraction_bits; bias[format] = its_bias
}

# Splits a line from od into elements, and returns their number. Of two in one byte, the low half comes first.
function elements(format, row, list,    bytes, count, i) {
    if (format !~ /^(int4|fp4)/) return split(row, list, " ")
    count = split(row, bytes, " ")
    for (i = 1; i <= count; i++) { list[2 * i - 1] = bytes[i] % 16; list[2 * i] = int(bytes[i] / 16) }
    return 2 * count
}

# Returns the element's value, and sets `special` to "nan", "inf", "-inf" or "". Not every awk has those as numbers.
function decode(format, bits) {
    special = ""
    if (format in bias) return decode_float(format, bits + 0)
    if (format == "hifloat8") return decode_hifloat8(bits + 0)
    if (format == "int4") return bits % 16 - (bits % 16 >= 8 ? 16 : 0)
    if (format == "fp8_e8m0") { if (bits == 255) special = "nan"; return 2 ^ (bits - 127) }
    if (format == "double" && bits ~ /n/) { special = bits ~ /nan/ ? "nan" : bits; return 0 }
    return bits
}
function decode_float(format, bits,    span, top, sign, exponent, fraction) {
    span = fractions[format]
    top = exponents[format] - 1
    sign = int(bits / span / (top + 1)) % 2 ? -1 : 1
    exponent = int(bits / span) % (top + 1)
    fraction = bits % span
    # The 4-bit formats have no special values, and e4m3 has no infinity.
    if (exponent == top && format !~ /^fp4/ && (format != "fp8_e4m3" || fraction == span - 1))
        special = fraction ? "nan" : sign < 0 ? "-inf" : "inf"
    return sign * (exponent ? 1 + fraction / span : 2 * fraction / span) * 2 ^ (exponent - bias[format])
}
# After the sign, a prefix says how many bits the exponent has. The first of those is its sign, and hides a leading 1.
function decode_hifloat8(bits,    sign, rest, width, span, exponent, top) {
    sign = bits >= 128 ? -1 : 1
    rest = bits % 128
    if (bits == 128) special = "nan"
    if (rest == 111) special = sign < 0 ? "-inf" : "inf"
    if (rest < 8) return rest ? sign * 2 ^ (rest - 23) : 0
    width = rest >= 96 ? 4 : rest >= 64 ? 3 : rest >= 32 ? 2 : rest >= 16 ? 1 : 0
    span = width == 4 ? 2 : width == 3 ? 4 : 8
    exponent = int(rest / span) % 2 ^ width
    top = 2 ^ (width - 1)
    if (width) exponent = exponent >= top ? -exponent : exponent + top
    return sign * (1 + rest % span / span) * 2 ^ exponent
}

# The element as text.
function shown(format, bits,    value) {
    value = decode(format, bits)
    if (special != "") return special
    return format ~ /int|double/ ? value "" : sprintf(format == "float" ? "%.9g" : "%g", value)
}
