# SPDX-License-Identifier: GPL-2.0-or-later
# Finding a tensor's elements, and showing them.

define _twin-need-frame
  if !$_twin_installed
    _twin-install
  end
  if !$_thread
    echo No core is selected. Start the program with twin-run.\n
    _twin-fail
  end
end

define _twin-print-type
  eval "ptype %s", $_twin_typed
end

define _twin-describe-element
  _twin-print-type
  eval "printf \"@size %%d\\n\", sizeof(%s)", $_twin_typed
end

# _twin-read-element WORDS...: a type, or an expression of that type. element.awk lists what this sets.
define _twin-read-element
  _twin-join $argc
  eval "_twin-take-text %s", $_twin_args
  set $_twin_typed = $_twin_text
  _twin-parse element _twin-describe-element
end

define _twin-locate-local
  set $_twin_data = (unsigned long) $_twin_value.address_.absAddr, $_twin_bytes = (long) $_twin_value.address_.dataLen
  _twin-try set $_twin_offset = (long) $_twin_value.address_.bufferAddr
  set $_twin_typed = "$_twin_value"
  _twin-parse tensor _twin-print-type
  eval "_twin-try _twin-read-element %s::PrimType", $_twin_tensor_type
  if !$_twin_ok
    eval "_twin-read-element %s", $_twin_argument_type
  end
end

# A GlobalTensor that was given no length has 0.
define _twin-locate-global
  set $_twin_data = (unsigned long) $_twin_value.address_, $_twin_size = 0
  _twin-read-element *$_twin_value.address_
  _twin-try set $_twin_size = (long) $_twin_value.bufferSize_
  if $_twin_size > 0
    set $_twin_bytes = ($_twin_size * $_twin_bits + 7) / 8, $_twin_length = $_twin_size
  end
end

# Global memory ends with its allocation, whatever the tensor says: a slice keeps the length of the whole, and gdb would
# read the page behind it as zeros.
define _twin-fit-allocation
  eval "pipe info proc | cd %s && exec sh mapping.sh %ld >reply", $_twin_dir, $_twin_data
  eval "source %s/reply", $_twin_dir
  set $_twin_room = (long) ($_twin_map_end - $_twin_data)
  set $_twin_to_end = $_twin_map_end && ($_twin_bytes < 0 ? $_twin_allocated : $_twin_bytes > $_twin_room)
  if $_twin_to_end
    set $_twin_bytes = $_twin_room, $_twin_length = -1
  end
end

# For the tensor, array or pointer $_twin_expression in the selected frame, sets:
#   $_twin_data                  the address of its elements
#   $_twin_bits, $_twin_format   their size, which is 0 if they are not numbers, and their format
#   $_twin_length, $_twin_bytes  how many there are, or -1; $_twin_to_end if that is up to the end of an allocation
#   $_twin_offset                a LocalTensor's place in its on-chip memory, or -1
define _twin-locate
  _twin-parse level frame
  set $_twin_level = $_twin_frame_level, $_twin_typed = $_twin_expression
  set $_twin_data = 0, $_twin_bits = 0, $_twin_bytes = -1, $_twin_length = -1, $_twin_offset = -1
  eval "pipe _twin-print-type | exec awk -f %s/shape.awk", $_twin_dir
  set $_twin_shape = $_shell_exitcode
  if $_twin_shape == 2
    eval "set $_twin_bytes = (long) sizeof(%s), $_twin_value = &(%s)[0]", $_twin_expression, $_twin_expression
  else
    eval "set $_twin_value = (%s)", $_twin_expression
  end
  if $_twin_shape
    set $_twin_data = (unsigned long) $_twin_value
    _twin-try _twin-read-element *$_twin_value
  else
    _twin-try _twin-locate-local
    if !$_twin_ok
      _twin-try _twin-locate-global
    end
  end
  _twin-fit-allocation
  if $_twin_bits && $_twin_bytes >= 0 && $_twin_length < 0
    set $_twin_length = $_twin_bytes * 8 / $_twin_bits
  end
end

# _twin-need-tensor EXPR: the same for a command's argument.
define _twin-need-tensor
  _twin-need-frame
  _twin-take-text $arg0
  set $_twin_expression = $_twin_text
  _twin-locate
  if !$_twin_bits
    printf "%s is not a tensor, array or pointer of numbers in a known format.\n", $_twin_expression
    _twin-fail
  end
  if !$_twin_length || !$_twin_data
    printf "%s has no elements.\n", $_twin_expression
    _twin-fail
  end
end

# Copies the first $_twin_elements elements to the file "data".
define _twin-dump
  eval "dump binary memory %s/data %#lx %#lx", $_twin_dir, $_twin_data, \
    $_twin_data + ((long) $_twin_elements * $_twin_bits + 7) / 8
end

define twin-tensor
  _twin-need-gdb
  set $_twin_ok = $argc == 1
  if $argc == 2
    _twin-check-number $arg1
  end
  if !$_twin_ok
    echo Usage: twin-tensor EXPR [N], with no spaces in EXPR, and N from 1.\n
    _twin-fail
  end
  _twin-need-tensor $arg0
  set $_twin_elements = $_twin_length < 0 ? 16 : 64
  if $argc == 2
    set $_twin_elements = $arg1
  end
  if $_twin_length >= 0 && $_twin_length < $_twin_elements
    set $_twin_elements = $_twin_length
  end
  _twin-dump
  printf "%s at %#lx, ", $_twin_format, $_twin_data
  if $_twin_length < 0
    printf "%ld elements (its length is unknown)", $_twin_elements
  else
    printf "%ld of %ld elements", $_twin_elements, $_twin_length
  end
  if $_twin_to_end
    echo \ (to the end of its allocation)
  end
  if $_twin_offset > 0 && $_twin_offset % 32
    printf ", %d bytes past a multiple of 32", $_twin_offset % 32
  end
  echo :\n
  eval "pipe echo | cd %s && export LC_ALL=C && od -An -v -t %s data | \
    awk -v format=%s -v count=%ld -f formats.awk -f numbers.awk >shown", $_twin_dir, $_twin_od_type, $_twin_format, \
    $_twin_elements
  _twin-show-file
end
document twin-tensor
Show a tensor's elements as numbers.
Usage: twin-tensor EXPR [N]

EXPR is a LocalTensor, a GlobalTensor, an array or a typed pointer in the selected frame,
written without spaces, such as xLocal or (half*)x+128. N elements are shown: by default
up to 64, or 16 where the length is unknown. The elements may be integers, int4, half,
bfloat16, float, double, or the 8-bit and 4-bit floats.
end
