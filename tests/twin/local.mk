# A stand-in for an Ascend C program built for the CPU. As in the real thing, the runtime is a stripped shared library,
# and the program has debug information and no optimisation, whatever CXXFLAGS says.
twin_cxx = $(CXX) -std=c++17 -Wall -Wextra -Wshadow -Wconversion $(filter -Werror,$(WARN_CFLAGS)) -O0 -pthread
twin_library = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(twin_cxx) -shared -fPIC -s -o $@ $(srcdir)/tests/twin/runtime.cpp
twin_program = $(AM_V_GEN)$(twin_cxx) -g -o $@ $(srcdir)/tests/twin/standin.cpp -Ltests/twin -Wl,-rpath,'$$ORIGIN'
twin_library_sources = tests/twin/runtime.cpp tests/twin/runtime.hpp
twin_program_sources = $(addprefix tests/twin/,standin.cpp habits.hpp operator.hpp runtime.hpp tensor.hpp waits.hpp)
twin_checked = tests/twin/libcpudebug.so tests/twin/standin tests/twin/librenamed.so tests/twin/standin-renamed
twin_checked += tests/twin/amx.so

tests/twin/libcpudebug.so: $(twin_library_sources)
	$(twin_library)

tests/twin/standin: $(twin_program_sources) tests/twin/libcpudebug.so
	$(twin_program) -lcpudebug

tests/twin/librenamed.so: $(twin_library_sources)
	$(twin_library) -DTWIN_RENAMED

tests/twin/standin-renamed: $(twin_program_sources) tests/twin/librenamed.so
	$(twin_program) -DTWIN_RENAMED -lrenamed

tests/twin/amx.so: tests/twin/amx.cpp
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(twin_cxx) -shared -fPIC -o $@ $(srcdir)/tests/twin/amx.cpp -ldl

# Slow to compile, so only the benchmark asks for it.
tests/twin/standin-heavy: $(twin_program_sources) tests/twin/heavy.hpp tests/twin/libcpudebug.so
	$(twin_program) -DTWIN_HEAVY -lcpudebug

check_DATA += $(twin_checked)
CLEANFILES += $(twin_checked) tests/twin/standin-heavy
EXTRA_DIST += $(twin_library_sources) $(twin_program_sources) tests/twin/heavy.hpp tests/twin/amx.cpp
