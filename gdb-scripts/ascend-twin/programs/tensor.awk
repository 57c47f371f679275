# SPDX-License-Identifier: GPL-2.0-or-later
# From `ptype` of a tensor: its type, and its template argument without a TensorTrait around it.
NR == 1 {
    sub(/^type = (const |volatile )*(class|struct) /, "")
    sub(/ (\[with|: |\{).*/, "")
    text("tensor_type", $0)
    sub(/.*</, "")
    sub(/ *[,>].*/, "")
    text("argument_type", $0)
    print sets
}
