# SPDX-License-Identifier: GPL-2.0-or-later
# The calls in which a core waits for others, and how to say so. Most of them poll global memory.
BEGIN {
    waits("wait_flag_dev wait_intra_block", "on an unknown flag")
    waits("SoftSyncAllImpl", "in a software barrier")
    waits("IBWait", "in IBWait")
    waits("IBSet", "in IBSet")
    waits("GroupBarrier::Arrive GroupBarrier::Wait", "in a GroupBarrier")
    waits("CubeResGroupHandle::AllocMessage CubeResGroupHandle::FreeMessage CubeResGroupHandle::Wait", "in a cube group")
    waits("__RcvMessage __ReleaseMessage", "in a cube group")
    waits("AllocMessageImpl KfcCommClient::AllocMessage KfcCommClient::AllocUB", "for room in the Matmul queue")
    waits("WaitPreBlockCalc", "for the block before it")
    # An optimised runtime leaves no frame of its own around the C library's call.
    waits("ProcessLock::Write ProcessLock::Read KernelPrintLock::Lock pthread_rwlock_wrlock pthread_rwlock_rdlock", \
          "for the lock of atomic copies or of printing")
}
function waits(functions, words,    name, i) {
    for (i = split(functions, name, " "); i; i--) wait_words[name[i]] = words
}
function words_for(level,    name) {
    name = bare(call[level])
    sub(/^AscendC::/, "", name)
    sub(/^(_+GI)?_+pthread/, "pthread", name)
    sub(/.*::wait_/, "wait_", name)
    return name in wait_words ? wait_words[name] : ""
}

# Sets `wait` to the level of the outermost waiting call, or -1, and `reason` to its words.
function find_wait(    level) {
    for (wait = depth - 1; wait >= 0; wait--) if ((reason = words_for(wait)) != "") return
    # In a runtime with other names, a wait is whatever one of the headers' wrappers calls in it.
    if (source > 0 && call[source] ~ /::(SyncAllImpl|WaitEventImpl)(<|$)/) {
        wait = source - 1
        reason = wait_words["wait_flag_dev"]
    } else if ((wait = server_level()) >= 0) {
        serving = 1
        reason = "for Matmul requests"
    }
}

# In REGIST_MATMUL_OBJ, a cube polls for its vectors' requests until they quit, and then returns. The loop is in the macro,
# so the waiting call is the user's own function. Returns its level, or -1 if the core is elsewhere or works on a request.
# Between two calls the loop shows no frame of its own, so the file "server" remembers its line.
function server_level(    level, known) {
    for (level = 0; level < depth; level++) {
        if (call[level] ~ /^AscendC::(KfcServer.*::RunAux|ScmDataCopy)/) return -1
        if (bare(call[level]) ~ /^AscendC::KfcServer::(isRun|Run)$/) {
            print file[level + 1] ":" line[level + 1] > "server"
            return level + 1
        }
    }
    if (!is_cube || (line_start && signal != 23) || (getline known < "server") <= 0) return -1
    return known == file[0] ":" line[0] ? 0 : -1
}

# The last argument of the waiting call on a frame's source line, if it can be evaluated without side effects.
function flag_argument(level,    i, code, row, nesting, c, argument) {
    for (i = 1; i < line[level] + 4 && (getline row < file[level]) > 0; i++)
        if (i >= line[level]) code = code " " row
    if (!match(code, /(wait_flag_dev|wait_intra_block) *\(/)) return ""
    for (i = RSTART + RLENGTH; i <= length(code); i++) {
        c = substr(code, i, 1)
        nesting += (c == "(") - (c == ")")
        if (nesting < 0) break
        argument = c == "," && !nesting ? "" : argument c
    }
    gsub(/^[ \t]+|[ \t]+$/, "", argument)
    return nesting >= 0 || argument ~ /[=$"\\#@]|\+\+|--/ ? "" : argument
}
