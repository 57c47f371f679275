# SPDX-License-Identifier: GPL-2.0-or-later
# What the name of a function, and of its source file, say about it.

# The name without template arguments and parameters.
function bare(name) {
    while (gsub(/<[^<>]*>/, "", name)) continue
    sub(/[(@].*/, "", name)
    return name
}

# Is this Ascend C's or the C++ library's code? Operators are often written inside the namespace AscendC too; those
# have their kernels in a source file, or in a folder op_kernel.
function is_library(name, path) {
    if (path ~ /^\/usr\/include\/|\/include\/c\+\+\/|\/(tikcfw|tikicpulib|(impl|include)\/(basic|adv|c|simt|tensor)_api)\//) return 1
    return bare(name) ~ /(^| )AscendC::/ && path !~ /\.(asc|cc|cpp)$|\/op_kernel\//
}
