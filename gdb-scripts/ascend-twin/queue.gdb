# SPDX-License-Identifier: GPL-2.0-or-later
# The buffers of a TQue.

# For _twin-try: lists the buffers of $_twin_expression, and fails if it is not a queue.
define _twin-list-buffers
  eval "set $_twin_buffers = (int) (%s).bufNum, $_twin_buffer = (%s).bufStart", $_twin_expression, $_twin_expression
  set $_twin_b = 0, $_twin_unused = 0
  while $_twin_b < $_twin_buffers
    set $_twin_use = (int) $_twin_buffer[$_twin_b].state, $_twin_unused += !$_twin_use
    set $_twin_text = $_twin_use == 0 ? "free" : $_twin_use == 1 ? "held, from AllocTensor" : $_twin_use == 2 ? "queued" : \
      $_twin_use == 3 ? "held, from DeQue" : "in an unknown state"
    printf "  buffer %d: %u bytes at offset %u, %s\n", $_twin_b, $_twin_buffer[$_twin_b].dataLen, \
      $_twin_buffer[$_twin_b].address, $_twin_text
    set $_twin_b++
  end
  if !$_twin_buffers
    echo \  The queue has no buffers. InitBuffer gives it some.\n
  end
  if $_twin_buffers && !$_twin_unused
    echo \  No buffer is free, so AllocTensor fails until FreeTensor gives one back.\n
  end
end

define twin-queue
  _twin-need-gdb
  if !$argc
    echo Usage: twin-queue EXPR, where EXPR is a TQue.\n
    _twin-fail
  end
  _twin-need-frame
  _twin-join $argc
  eval "_twin-take-text %s", $_twin_args
  set $_twin_expression = $_twin_text
  # For gdb's own message, if the expression is wrong.
  eval "_twin-quietly whatis %s", $_twin_expression
  _twin-parse level frame
  set $_twin_level = $_twin_frame_level
  _twin-try _twin-list-buffers
  if !$_twin_ok
    printf "%s is not a TQue whose buffers can be read.\n", $_twin_expression
    _twin-fail
  end
end
document twin-queue
Show which buffers of a queue are free, held or queued.
Usage: twin-queue EXPR

EXPR is a TQue or a TQueBind in the selected frame, such as inQueueX or op.inQueueX.
`twin-all twin-queue inQueueX` shows it for every core.
end
