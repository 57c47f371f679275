# SPDX-License-Identifier: GPL-2.0-or-later
# What went wrong in a core: a crash, a failed check of Ascend C, and the checker's findings.

# The loaded core has just crashed. Many cores may fail alike, so only the first one's call is described.
define _twin-report-crash
  set $_twin_level = 0
  _twin-try _twin-show-unwritten-output
  printf "%s crashed with %s at %s.\n", $_twin_name, $_twin_signal_name, $_twin_user_where
  if $_twin_user > $_twin_source && $_twin_event < 0
    _twin-label
    if $_twin_known
      printf "Ascend C's messages call this core %s.\n", $_twin_label
    end
    printf "It failed in %s.\n", $_twin_api_call
    set $_twin_level = $_twin_user - 1
    _twin-try _twin-describe-call
    set $_twin_level = 0
  end
end

# A failed check prints its reason, which stays in the core's buffer if the output is a pipe or a file. The two pointers
# around the buffered text have fixed places in glibc's FILE.
define _twin-show-unwritten-output
  set $_twin_from = ((char **) &_IO_2_1_stdout_)[4], $_twin_n = ((char **) &_IO_2_1_stdout_)[5] - $_twin_from
  if $_twin_n > 0
    eval "with max-value-size unlimited -- set $_twin_text = *$_twin_from@%d", $_twin_n
    printf "%s", $_twin_text
    if $_twin_from[$_twin_n - 1] != '\n'
      echo \n
    end
  end
end

define _twin-describe-call
  eval "pipe _twin-list-arguments | cd %s && exec awk -f common.awk -f call.awk >call.gdb", $_twin_dir
  eval "source %s/call.gdb", $_twin_dir
end

define _twin-list-arguments
  with print pretty off -- with print static-members off -- info args
end

# For _twin-try: one line on the tensor $_twin_expression.
define _twin-describe-argument
  _twin-locate
  if $_twin_bits
    printf "  %s: %s, ", $_twin_expression, $_twin_format
    if $_twin_length < 0
      echo of unknown length
    else
      printf "%ld elements (%ld bytes)", $_twin_length, $_twin_bytes
    end
    if $_twin_offset >= 0
      printf ", at offset %ld, ", $_twin_offset
      if $_twin_offset % 32
        printf "%d bytes past a multiple of 32", $_twin_offset % 32
      else
        echo aligned to 32 bytes
      end
    end
    echo \n
  end
end

define _twin-show-new-findings
  eval "pipe echo | exec sh %s/findings.sh new %d", $_twin_dir, $_twin_host_pid
end

define twin-findings
  _twin-need-gdb
  _twin-no-arguments twin-findings $argc
  _twin-do _twin-sync
  eval "pipe echo | exec sh %s/findings.sh all %d", $_twin_dir, $_twin_host_pid
  if $twin_live
    echo A core's log is complete only after it has exited normally.\n
  end
end
document twin-findings
List what the vendor's checker (npuchk) found in this run, with your source lines.
Usage: twin-findings

It reads npuchk/*_npuchk.log in the program's working folder. Before any twin-run, it reads
all logs in gdb's working folder. twin-continue shows the findings too, as each launch ends.
end
